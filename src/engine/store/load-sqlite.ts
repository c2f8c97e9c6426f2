import { createRequire } from "node:module";
import type Sqlite from "better-sqlite3";
import { HoldallError } from "../../base/errors.ts";

/** From version 13 it needs Node-API 10, and without that it ends the process with a segmentation fault. */
function wouldCrash(): boolean {
  if (!(Number(process.versions.napi) < 10)) return false;
  try {
    const { version } = createRequire(import.meta.url)("better-sqlite3/package.json") as { version: string };
    return Number.parseInt(version, 10) >= 13;
  } catch {
    // It is missing, which loading it will report, or this code has been bundled.
    return false;
  }
}

export async function loadSqlite(): Promise<typeof Sqlite> {
  if (wouldCrash()) {
    const message = `The installed better-sqlite3 needs a newer Node than ${process.version}. Run: npm install better-sqlite3@12`;
    throw new HoldallError("MISSING_DEPENDENCY", message);
  }
  try {
    const { default: Database } = await import("better-sqlite3");
    // The native part is loaded only now, and is missing where install scripts did not run.
    new Database(":memory:").close();
    return Database;
  } catch (cause) {
    const message = "The SQLite store needs better-sqlite3. Run: npm install better-sqlite3, and let it build.";
    throw new HoldallError("MISSING_DEPENDENCY", message, { cause });
  }
}
