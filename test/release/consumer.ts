// Somebody else's project, outside the checkout, with a Node and an npm of its own.
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

/** Resolves to the output, and rejects with both outputs. */
function run(program, args, { input = "", ...options } = {}) {
  return new Promise((done, fail) => {
    execFile(program, args, { maxBuffer: 2 ** 28, ...options }, (error, stdout) =>
      error ? fail(new Error(`${error.message}${stdout}`)) : done(stdout),
    ).stdin.end(input);
  });
}

/** What a clone would hold if all changes were committed. Packing in place would rewrite dist under other suites. */
async function copyOfCheckout(folder) {
  const files = await run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard", ":!node_modules"]);
  for (const file of files.split("\0").filter(existsSync)) cpSync(file, join(folder, file));
}

/** Each makes the package in an empty folder, and returns what to give `npm install`. */
export const SOURCES = {
  async tarball(cwd) {
    await copyOfCheckout(cwd);
    symlinkSync(resolve("node_modules"), join(cwd, "node_modules"));
    return join(cwd, (await run("npm", ["pack", "--silent"], { cwd })).trim());
  },
  async git(cwd) {
    await copyOfCheckout(cwd);
    const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
    for (const args of [["init"], ["add", "."], [...author, "commit", "-m", "Release"]])
      await run("git", args, { cwd });
    return `git+${pathToFileURL(cwd)}`;
  },
};

export function consumer(cwd, node) {
  for (let above = dirname(cwd), last; above !== last; [last, above] = [above, dirname(above)])
    if (existsSync(join(above, "node_modules")))
      throw new Error(`${above}/node_modules would supply what an install lacks. Set TMPDIR to another folder.`);
  mkdirSync(cwd, { recursive: true });
  writeFileSync(join(cwd, "package.json"), JSON.stringify({ private: true, type: "module" }));
  cpSync("examples", join(cwd, "examples"), { recursive: true });
  // `npm run` puts the checkout's settings and programs in the environment, and vitest its modules and options.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(NODE_PATH$|NODE_OPTIONS$|OPENAI_|HOLDALL_|npm_(?!config_(cache|registry|userconfig)$))/.test(name),
  );
  const folders = process.env.PATH.split(delimiter).filter((folder) => !folder.includes("node_modules"));
  const prefix = resolve(node, "../..");
  const env = {
    ...Object.fromEntries(inherited),
    PATH: [dirname(node), ...folders].join(delimiter),
    HOLDALL_STORE: join(cwd, "store.db"),
    JOBS: "max",
    // Where Node ships its headers, compiling SQLite downloads nothing.
    ...(existsSync(join(prefix, "include/node/node.h")) && { npm_config_nodedir: prefix }),
  };
  const bin = join(cwd, "node_modules/.bin/holdall");
  return {
    cwd,
    env,
    bin,
    install: (...args) => run("npm", ["install", "--prefer-offline", ...args], { cwd, env }),
    holdall: (args, input) => run(bin, args, { cwd, env, input }),
    node: (args, more) => run(node, args, { cwd, env: { ...env, ...more } }),
    /** Runs a function that uses no variable from outside, and returns its result. */
    async call(body, input = null) {
      // Vitest rewrites `import()`, so the function is given its own.
      const source = `console.log(JSON.stringify(await (${body})((name) => import(name), JSON.parse(process.argv[1]))))`;
      return JSON.parse(await this.node(["--input-type=module", "--eval", source, JSON.stringify(input)]));
    },
  };
}
