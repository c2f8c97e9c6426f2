import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { build } from "esbuild";
import { countTokens as cl100k } from "gpt-tokenizer/encoding/cl100k_base";
import { countTokens as o200k } from "gpt-tokenizer/encoding/o200k_base";
import { expect, onTestFinished, test } from "vitest";
import { rankIn } from "../../src/core/tokens/rank-table.ts";
import { listen } from "../chat-server.ts";
import { launchChromium } from "../chromium.ts";
import { DIALECTS, FORMATS } from "../dialects.ts";
import { prose, toolLoop } from "../histories.ts";
import { loadedBy } from "../loaded.ts";
import { pdf, png } from "../media.ts";
import { has } from "../needs.ts";

/** A Node built-in, having no polyfill, fails the build. */
const bundle = async (entry = "holdall") =>
  (
    await build({
      stdin: { contents: `export * from "${entry}";`, resolveDir: "." },
      bundle: true,
      minify: true,
      platform: "browser",
      format: "esm",
      external: ["ai"],
      write: false,
    })
  ).outputFiles[0].text;

const dataUrl = (type, base64) => `data:${type};base64,${base64}`;
// Reading these takes base64, UTF-8 and zlib, for which a browser has its own code.
const MEDIA = [
  { type: "text", text: "Größe? 日本語の質問 🐝" },
  { type: "image_url", image_url: { url: dataUrl("image/png", png(1500, 900)) } },
  { type: "file", file: { filename: "a.pdf", file_data: dataUrl("application/pdf", pdf(3, true)) } },
];
const INPUT = JSON.stringify({
  loops: FORMATS.map((format) => [toolLoop(format, 40), { format, model: DIALECTS[format].model }]),
  media: { model: "gpt-4o", messages: [{ role: "user", content: MEDIA }] },
  sections: [1, 2, 3].map((n) => ({ id: `s${n}`, text: prose(n, 200), priority: n, truncatable: true })),
});

function work({ pack, countTokens, recall, assemble }, input) {
  const { loops, media, sections } = JSON.parse(input);
  return JSON.stringify({
    loops: loops.map(([request, options]) => {
      const packed = pack(request, { ...options, budget: 3000 });
      const { ref } = packed.report.entries.find(({ fate }) => fate === "dropped");
      const [opened, found] = [{ ref }, { query: "src/f7.ts" }].map((by) => recall(request, { ...options, ...by }));
      return { packed, opened, found, tokens: countTokens(request, options) };
    }),
    media: pack(media, { format: "openai-chat" }).report,
    assembled: assemble(sections, { budget: 400, order: "edges" }),
  });
}

const inNode = (source, input) =>
  String(execFileSync(process.execPath, ["--input-type=module", "--eval", source], { input }));

test("the root entry loads no Node built-in, and nothing but one vocabulary once it counts", () => {
  const loaded = (program) =>
    loadedBy(["--input-type=module", "--eval", `const holdall = await import("holdall"); ${program}`]);
  expect(loaded("")).toEqual([]);
  expect(loaded('holdall.countTokens([{ role: "user", content: "Hi" }], { format: "openai-chat" })')).toEqual([
    "o200k_base",
  ]);
});

test.each([
  ["gpt-4o", o200k],
  ["gpt-4", cl100k],
])("the build's copy of the vocabulary of %s counts as the tokenizer does", (model, count) => {
  const text = `${prose(1, 300)} Größe 日本語の質問 🐝 привет \ufeffx=1024;\r\n\t龘`;
  const program = `import { readFileSync } from "node:fs"; import { countTokens } from "holdall";
    const size = (content) => countTokens([{ role: "user", content }], { format: "openai-chat", model: "${model}" });
    console.log(size(readFileSync(0, "utf8")) - size(""));`;
  expect(Number(inNode(program, text))).toBe(count(text));
});

test.each(["o200k_base", "cl100k_base"])("the build's table of %s has every token under its rank", async (name) => {
  const { default: tokens } = await import(`gpt-tokenizer/bpeRanks/${name}`);
  const { table } = JSON.parse(readFileSync(`dist/core/tokens/${name}.json`, "utf8"));
  expect(tokens.filter((token, rank) => typeof token === "string" && rankIn(table, token) !== rank)).toEqual([]);
  expect(["", "not one token", "\0\0\0\0\0"].map((text) => rankIn(table, text))).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test.for(["holdall", "holdall/fetch", "holdall/ai-sdk"])(
  "%s bundles for a browser or an edge runtime",
  async (entry) => {
    expect(await bundle(entry)).toContain("holdall_recall");
  },
);

test.runIf(has("browser"))("in Chromium it gives the same results as in Node", async () => {
  const script = await bundle();
  const origin = await listen(({ url }, response) =>
    url === "/holdall.js" ? response.setHeader("content-type", "text/javascript").end(script) : response.end("Empty."),
  );
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(origin);
  const result = await page.evaluate(`import("/holdall.js").then((all) => (${work})(all, ${JSON.stringify(INPUT)}))`);

  const expected = JSON.parse(
    inNode(
      `import { readFileSync } from "node:fs"; import * as all from "holdall";
      console.log((${work})(all, readFileSync(0, "utf8")));`,
      INPUT,
    ),
  );
  expect(JSON.parse(result)).toEqual(expected);
  for (const { opened, found } of expected.loops) expect(Math.min(opened.length, found.length)).toBeGreaterThan(0);
});
