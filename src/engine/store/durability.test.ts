import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { join } from "node:path";
import { build } from "esbuild";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "../../../test/cli.ts";
import { inNewProcess, STORES, testEngine } from "../../../test/engines.ts";

const CHAT = { user: "u", id: "s", format: "openai-chat", budget: 2000 };
const KILLS = 100;

/** Writes until it is killed, and prints each pair of entries once it is acknowledged. */
async function writeForEver({ store, options, name }, openEngine) {
  const session = (await openEngine({ store })).session(options);
  for (let n = 0; ; n++) {
    const content = `${name}.${n} ${"x".repeat(n % 2 ? 20_000 : 10)}`;
    await session.append([
      { role: "user", content },
      { role: "assistant", content },
    ]);
    await new Promise((resolve) => process.stdout.write(`${name}.${n}\n`, resolve));
  }
}

/** The writer and the built engine in one file. Loading hundreds of modules would take most of each writer's life. */
async function bundledWriter() {
  const outfile = join(scratchFolder(), "writer.cjs");
  const sqlite = createRequire(import.meta.url).resolve("better-sqlite3");
  const contents = `import { openEngine } from "holdall/engine"; (${writeForEver})(JSON.parse(process.argv[2]), openEngine);`;
  // So would parsing the vocabulary. Appending counts nothing, and a writer that tried to would crash and fail the test.
  const noTokenizer = () => ({ contents: "export let countTokens, clearMergeCache;" });
  const setup = (bundler) => bundler.onLoad({ filter: /encoding.o200k_base/ }, noTokenizer);
  await build({
    stdin: { contents, resolveDir: "." },
    bundle: true,
    platform: "node",
    alias: { "better-sqlite3": sqlite },
    external: [sqlite],
    plugins: [{ name: "no-vocabulary", setup }],
    outfile,
    logLevel: "error",
  });
  return outfile;
}

describe.each(Object.keys(STORES))("on %s", (kind) => {
  test(`${KILLS} kills during writes lose no acknowledged entry, and leave no half of a write`, {
    timeout: 300_000,
  }, async () => {
    const [store, writer] = [await STORES[kind](), await bundledWriter()];
    let acknowledged = "";
    async function killWriter(name) {
      const child = spawn(process.execPath, [writer, JSON.stringify({ store, options: CHAT, name })], {
        stdio: ["ignore", "pipe", "inherit"],
      });
      child.stdout.on("data", (lines) => {
        acknowledged += lines;
      });
      child.stdout.once("data", () => setTimeout(() => child.kill("SIGKILL"), name % 13));
      expect(await once(child, "close")).toEqual([null, "SIGKILL"]);
    }
    for (let name = 0; name < KILLS; name += 2) await Promise.all([killWriter(name), killWriter(name + 1)]);

    const history = await (await testEngine({ store })).session(CHAT).history();
    const names = history.map(({ content }) => content.split(" ")[0]);
    const [firsts, seconds] = [0, 1].map((side) => names.filter((_, i) => i % 2 === side));
    expect(firsts).toEqual(seconds);
    expect(
      acknowledged
        .trim()
        .split("\n")
        .filter((name) => !firsts.includes(name)),
    ).toEqual([]);
    expect(new Set(firsts).size).toBe(firsts.length);
  });

  test("eight processes that start together and race on one session lose nothing", async () => {
    const store = await STORES[kind]();
    const write = async ({ store, options, name }, openEngine) => {
      const engine = await openEngine({ store });
      const session = engine.session(options);
      for (let n = 0; n < 25; n++) {
        await session.append([{ role: "user", content: `${name} ${n}` }]);
        if (n % 5 === 0) await session.pin(`${name} ${n}`);
        // A request with no entries goes on from whatever the others have added.
        if (n % 8 === 0) await session.prepare({ messages: [] });
      }
      await engine.close();
    };
    const names = [..."abcdefgh"];
    await Promise.all(names.map((name) => inNewProcess(write, { store, options: CHAT, name })));

    const session = (await testEngine({ store })).session(CHAT);
    const texts = (await session.history()).map(({ content }) => content);
    for (const name of names)
      expect(texts.filter((text) => text.startsWith(name))).toEqual(
        Array.from({ length: 25 }, (_, n) => `${name} ${n}`),
      );
    expect(await session.pins()).toHaveLength(40);
  });
});
