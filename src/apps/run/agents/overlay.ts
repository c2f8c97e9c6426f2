// A folder that looks like another, with a few files more. All else in it is a link, so the original is used in place.
import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** By name, the text of a file or the additions to a folder. */
export interface Additions {
  [name: string]: string | Additions;
}

export function createOverlay(original: string, overlay: string, additions: Additions): void {
  mkdirSync(overlay);
  for (const name of existsSync(original) ? readdirSync(original) : [])
    if (!Object.hasOwn(additions, name)) symlinkSync(join(original, name), join(overlay, name));
  for (const [name, added] of Object.entries(additions)) {
    if (typeof added === "string") writeFileSync(join(overlay, name), added);
    else createOverlay(join(original, name), join(overlay, name), added);
  }
}

/**
 * A file that the program created in the overlay, or saved by renaming one over a link, has not reached the original.
 * This puts each where the program meant it to go.
 */
export function keepWrites(original: string, overlay: string, additions: Additions): void {
  for (const entry of readdirSync(overlay, { withFileTypes: true })) {
    const from = join(overlay, entry.name);
    const to = join(original, entry.name);
    const added = Object.hasOwn(additions, entry.name) ? additions[entry.name] : undefined;
    if (typeof added === "object") keepWrites(to, from, added);
    else if (added === undefined && !entry.isSymbolicLink())
      cpSync(from, to, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
  }
}
