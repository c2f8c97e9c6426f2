// For tests that start many processes. Loading the engine's hundreds of modules would take most of each one's life.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import { build } from "esbuild";
import { scratchFolder } from "./cli.ts";
import { QUICK_START } from "./machine.ts";

/** What the engine loads on first use stays in its own files. Readers and vocabularies are far larger than the rest. */
const leaveOutside = {
  name: "leave outside",
  setup: (bundler) =>
    bundler.onResolve({ filter: /./ }, ({ path, importer, kind }) =>
      kind === "dynamic-import" || path.endsWith("_base.cjs")
        ? { path: createRequire(importer).resolve(path), external: true }
        : undefined,
    ),
};

/**
 * Bundles an async function of (input, openEngine) with the built engine.
 * Returns what starts it in a new process. It can use no variable from outside.
 */
export async function bundledProgram(body) {
  const contents = `import { openEngine } from "holdall/engine"; (${body})(JSON.parse(process.argv[2]), openEngine);`;
  const outfile = join(scratchFolder(), "program.cjs");
  await build({
    stdin: { contents, resolveDir: "." },
    outfile,
    bundle: true,
    platform: "node",
    supported: { "dynamic-import": false },
    plugins: [leaveOutside],
    logLevel: "error",
  });
  const options = { stdio: ["ignore", "pipe", "inherit"], env: { NODE_OPTIONS: QUICK_START } };
  return (input) => spawn(process.execPath, [outfile, JSON.stringify(input)], options);
}
