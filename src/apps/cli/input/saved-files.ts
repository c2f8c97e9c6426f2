import { realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { HoldallError } from "../../../base/errors.ts";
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
  async function add(path: string, found: boolean): Promise<void> {
    const real = await realpath(path).catch(() => path);
    if (!found || !files.has(real)) files.set(real, { path, found });
  }
  for (const path of paths) {
    // Reading it says why a path cannot be read.
    if (!(await stat(path).catch(() => undefined))?.isDirectory()) {
      await add(path, false);
      continue;
    }
    const { globby } = await import("globby");
    const names = await globby("**/*.{json,jsonl,ndjson}", {
      cwd: path,
      caseSensitiveMatch: false,
      followSymbolicLinks: false,
      // Links to files are wanted, and only links to folders could loop.
      onlyFiles: false,
      ignore: ["**/node_modules/**"],
    }).catch((cause: NodeJS.ErrnoException) => systemFault(`read ${cause.path ?? path}`)(cause));
    if (names.length === 0)
      throw new HoldallError("NOT_FOUND", `There is no .json or .jsonl file under ${path}, outside hidden folders.`);
    for (const file of names.sort().map((name) => join(path, name))) await add(file, true);
  }
  return [...files.values()];
}
