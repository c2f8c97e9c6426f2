import { Command } from "commander";
import { grouped } from "../../../base/text/grouped.ts";
import type { RowCounts } from "../../../engine/store/scan.ts";
import { duration } from "../flags.ts";
import { printResult, progress } from "../terminal.ts";
import { withStore, withStoreFlag } from "../with-engine.ts";

interface Flags {
  store?: string;
  json?: boolean;
}

/** The other tables are private, and may change. */
const PUBLIC_TABLES = ["sessions", "entries", "facts", "documents"] as const;

const publicCounts = (rows: RowCounts): object => Object.fromEntries(PUBLIC_TABLES.map((name) => [name, rows[name]]));

const contents = (rows: RowCounts): string => PUBLIC_TABLES.map((name) => `${name} ${grouped(rows[name])}`).join(", ");

async function copy(from: string, to: string, flags: Flags): Promise<void> {
  const { copyStore } = await import("../../../engine/store/copy.ts");
  const rows = await withStore(from, "existing", (source) =>
    withStore(to, "create", (target) => copyStore(source, target, progress)),
  );
  printResult(flags, publicCounts(rows), `Copied and verified: ${contents(rows)}.`);
}

async function check(flags: Flags): Promise<void> {
  const { checkStore } = await import("../../../engine/store/check.ts");
  const { rows, problems } = await withStore(flags.store, "existing", (store) => checkStore(store, progress));
  const verdict =
    problems.length > 0 ? "The store is damaged. Restore it from a backup." : `The store is sound: ${contents(rows)}.`;
  printResult(flags, { ...publicCounts(rows), problems }, [...problems, verdict].join("\n"));
  if (problems.length > 0) process.exitCode = 1;
}

async function prune(flags: Flags & { olderThan: number; dryRun?: boolean }): Promise<void> {
  const { countIdleSessions, deleteIdleSessions } = await import("../../../engine/retention.ts");
  const [time, dryRun] = [Date.now() - flags.olderThan, flags.dryRun === true];
  const sessions = await withStore(flags.store, "existing", async (store) => {
    const total = await countIdleSessions(store, time);
    return dryRun
      ? total
      : deleteIdleSessions(store, time, (done) => progress({ task: "deleting sessions", done, total }));
  });
  printResult(
    flags,
    { sessions, dryRun },
    `Idle sessions ${dryRun ? "that would be " : ""}deleted: ${grouped(sessions)}.`,
  );
}

export function storeAdminCommand(): Command {
  const command = new Command("store").description("copy, check and prune a whole store");
  const subcommand = (usage: string, description: string): Command =>
    command.command(usage).description(description).option("--json", "print JSON");
  subcommand("copy <from> <to>", "copy a store into an empty one, SQLite or PostgreSQL, and verify it").action(copy);
  withStoreFlag(subcommand("check", "read every record, and report damage")).action(check);
  withStoreFlag(subcommand("prune", "delete every user's idle sessions; facts and documents stay"))
    .requiredOption("--older-than <duration>", "how long a session must have been idle, for instance 30d", duration)
    .option("--dry-run", "only count them")
    .action(prune);
  return command;
}
