import { stat } from "node:fs/promises";
import { join } from "node:path";
import { HoldallError } from "../../error.ts";
import { systemFault } from "../system-fault.ts";

export interface SavedFile {
  /** Absent for standard input. */
  path: string | undefined;
  /** It was found in a folder, and so may be anything. */
  found: boolean;
}

/** The named files, and the JSON and JSON Lines files under the named folders, each once. */
export async function savedFiles(paths: readonly string[]): Promise<SavedFile[]> {
  if (paths.length === 0) return [{ path: undefined, found: false }];
  const files = new Map<string, SavedFile>();
  for (const path of paths) {
    // Reading it says why a path cannot be read.
    if (!(await stat(path).catch(() => undefined))?.isDirectory()) {
      files.set(join(path), { path, found: false });
      continue;
    }
    const { globby } = await import("globby");
    const names = await globby("**/*.{json,jsonl,ndjson}", {
      cwd: path,
      caseSensitiveMatch: false,
      followSymbolicLinks: false,
      ignore: ["**/node_modules/**"],
    }).catch(systemFault(`read all of ${path}`));
    if (names.length === 0) throw new HoldallError("NOT_FOUND", `There is no .json or .jsonl file under ${path}.`);
    for (const file of names.sort().map((name) => join(path, name))) files.set(file, { path: file, found: true });
  }
  return [...files.values()];
}
