import { execFile, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { onTestFinished } from "vitest";

export const MAIN = resolve("dist/apps/cli/main.js");

/** Node parses extra certificates at every start, and a command under test calls only loopback. */
export const envWith = (more) => ({ ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...more });

/** Runs the built command. */
export function holdall(args, input = "", options = {}) {
  return spawnSync(process.execPath, [MAIN, ...args], {
    input,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    env: envWith(),
    ...options,
  });
}

/** A folder that is removed after the test. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "holdall-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** As `holdall`, without blocking this process, which may be serving it. */
export function holdallAsync(args, input = "", env = {}) {
  return new Promise((resolve) => {
    const options = { env: envWith(env) };
    const done = (error, stdout, stderr) => resolve({ status: error?.code ?? 0, stdout, stderr });
    execFile(process.execPath, [MAIN, ...args], options, done).stdin.end(input);
  });
}
