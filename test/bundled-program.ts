// For tests that start many processes. Loading the engine's hundreds of modules would take most of each one's life.
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Script } from "node:vm";
import { build } from "esbuild";
import { scratchFolder } from "./cli.ts";
import { QUICK_START } from "./machine.ts";

const SQLITE = createRequire(import.meta.url).resolve("better-sqlite3");
/** The vocabularies are larger than all the code, so they stay in their own files until a program uses one. */
const VOCABULARY = /_base\.cjs$/;
const LAUNCHER = `const read = (name) => require("fs").readFileSync(__dirname + "/" + name);
new (require("vm").Script)(String(read("program")), { cachedData: read("compiled") }).runInThisContext()(require);`;

/**
 * Bundles an async function of (input, openEngine) with the built engine, and compiles it once.
 * Returns what starts it in a new process. It can use no variable from outside.
 */
export async function bundledProgram(body) {
  const contents = `import { openEngine } from "holdall/engine"; (${body})(JSON.parse(process.argv[2]), openEngine);`;
  const setup = (bundler) =>
    bundler.onResolve({ filter: VOCABULARY }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path),
      external: true,
    }));
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: "." },
    bundle: true,
    platform: "node",
    alias: { "better-sqlite3": SQLITE },
    external: [SQLITE],
    minifyWhitespace: true,
    legalComments: "none",
    supported: { "dynamic-import": false },
    plugins: [{ name: "left-out", setup }],
    write: false,
    logLevel: "error",
  });
  const program = `(function (require) {${outputFiles[0].text}\n})`;
  const folder = scratchFolder();
  const files = { program, compiled: new Script(program).createCachedData(), "launcher.cjs": LAUNCHER };
  for (const [name, data] of Object.entries(files)) writeFileSync(join(folder, name), data);
  const options = { stdio: ["ignore", "pipe", "inherit"], env: { NODE_OPTIONS: QUICK_START } };
  return (input) => spawn(process.execPath, [join(folder, "launcher.cjs"), JSON.stringify(input)], options);
}
