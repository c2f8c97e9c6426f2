// Vitest runs this once, before the workers start, and they inherit what it sets.
import { accessSync, chmodSync, constants, mkdtempSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** For `NODE_OPTIONS`, where a test gives a process an environment of its own. */
export const QUICK_START = `--require=${JSON.stringify(fileURLToPath(new URL("quick-start.cjs", import.meta.url)))}`;

const MEMORY = "/dev/shm";
/** An install with every optional peer is the largest thing that a test writes. */
const LEAST_FREE_BYTES = 4 * 2 ** 30;

/** Stores flush every write, which takes twenty times as long on a disk. No test cuts the power, so none can tell. */
function folderInMemory() {
  let folder;
  try {
    const { bavail, bsize } = statfsSync(MEMORY);
    if (bavail * bsize < LEAST_FREE_BYTES) return undefined;
    folder = mkdtempSync(join(MEMORY, "holdall-"));
    // PostgreSQL runs as another user.
    chmodSync(folder, 0o755);
    // Some tests write programs and run them, which many machines forbid in this folder.
    writeFileSync(join(folder, "program"), "", { mode: 0o755 });
    accessSync(join(folder, "program"), constants.X_OK);
    return folder;
  } catch {
    if (folder) rmSync(folder, { recursive: true });
    return undefined;
  }
}

export function setup() {
  process.env.NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ""} ${QUICK_START}`.trim();
  const folder = process.env.TMPDIR ? undefined : folderInMemory();
  if (!folder) return undefined;
  process.env.TMPDIR = folder;
  return () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
