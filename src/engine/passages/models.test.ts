import { describe, expect, test } from "vitest";
import { coded, codesOf, STORES, testEngine, textsOf, topicEmbedder } from "../../../test/engines.ts";

const failure = (status) => Object.assign(new Error(`status ${status}`), { status });

async function open(options) {
  const warnings = [];
  const engine = await testEngine({ ...options, onWarning: (warning) => warnings.push(warning) });
  const codes = () => warnings.map(({ code }) => code);
  return { engine, documents: engine.documents({ collection: "c" }), warnings, codes };
}

describe.each(Object.keys(STORES))("an embedder on %s", (kind) => {
  test("a text that is too long is embedded by its start, and one that is refused costs only itself", async () => {
    const working = topicEmbedder();
    async function embed(texts, as) {
      if (texts.some((text) => text.length > 500 || text.includes("taboo"))) throw failure(400);
      return working.embed(texts, as);
    }
    const { documents, warnings } = await open({ store: await STORES[kind](), embedder: { id: "picky", embed } });
    const parts = [`A car. ${"x".repeat(700)}`, "A taboo.", "A cat.", "One more taboo."];
    await documents.add({ id: "d", text: parts.map((part, n) => `# H${n}\n${part}\n`).join("") });
    const best = async (query) => (await documents.search(query))[0]?.text;
    expect(await best("automobile")).toContain("A car.");
    expect(await best(`feline ${"y".repeat(900)}`)).toContain("A cat.");
    // Each is reported once, and is not tried again by every search.
    expect(warnings).toMatchObject([
      { code: "PASSAGE_NOT_EMBEDDED", message: expect.stringContaining("d#L3") },
      { code: "PASSAGE_NOT_EMBEDDED", message: expect.stringContaining("d#L7") },
    ]);
  });

  test.each(["a search", "an addition"])("vectors that change length before %s are made again", async (next) => {
    const embedder = topicEmbedder();
    const { documents, codes } = await open({ store: await STORES[kind](), embedder });
    await documents.add({ id: "car", text: "A car." });
    expect(textsOf(await documents.search("automobile"))).toEqual(["A car."]);
    embedder.embed = topicEmbedder("topics", [/dog/, /cat|feline/, /car|automobile/, /./]).embed;
    if (next === "an addition") await documents.add({ id: "cat", text: "A cat." });
    for (let n = 0; n < 2; n++) expect(textsOf(await documents.search("automobile"))).toEqual(["A car."]);
    expect(codes()).toEqual(["EMBEDDER_CHANGED"]);
  });
});

test.each([
  [429, 1],
  [500, 2],
])("an embedder that is down with %i is asked %i times, and no passage is given up", async (status, wanted) => {
  let calls = 0;
  const embedder = { id: "down", embed: () => Promise.reject(failure(status, calls++)) };
  const { documents, codes } = await open({ embedder });
  await documents.add({ id: "d", text: "# One\nA car.\n# Two\nA cat.\n# Three\nA dog." });
  expect([calls, codes()]).toEqual([wanted, ["EMBEDDER_FAILED"]]);
  embedder.embed = topicEmbedder().embed;
  expect((await documents.search("feline"))[0].text).toContain("A cat.");
});

describe("a reranker", () => {
  const TEXTS = [
    "Kettle kettle kettle, in red.",
    "A kettle, and a kettle in white.",
    "The long way to descale a kettle at home.",
  ];
  const byLength = async (_, texts) => texts.map((text) => text.length - 1000);

  async function shopWith(options) {
    const opened = await open(options);
    for (const [n, text] of TEXTS.entries()) await opened.documents.add({ id: `${n}`, text });
    const session = opened.engine.session({ user: "u", id: "s", format: "openai-chat", budget: 8000 });
    const prepare = () => session.prepare([{ role: "user", content: "kettle" }], { documents: { collections: ["c"] } });
    return { ...opened, prepare };
  }

  test("decides the order of documents, facts and notes, on any scale", async () => {
    const { engine, documents, prepare } = await shopWith({ reranker: byLength });
    const memory = engine.memory({ user: "u" });
    for (const text of TEXTS) await memory.remember(text);
    expect(textsOf(await documents.search("kettle"))).toEqual(TEXTS.toReversed());
    expect(textsOf(await memory.search("kettle", { limit: 1 }))).toEqual([TEXTS[2]]);
    expect((await prepare()).report.notes[0].text).toBe(TEXTS[2]);
  });

  test("sees at most a hundred texts, and none that `where` hides", async () => {
    const seen = [];
    const reranker = (query, texts) => byLength(query, texts, seen.push(texts));
    const { documents } = await open({ reranker });
    const text = Array.from({ length: 120 }, (_, n) => `# Kettle ${n}\nOurs.\n`).join("");
    await documents.add({ id: "a", text, metadata: { tenant: "a" } });
    await documents.add({ id: "b", text: "Kettle kettle, theirs.", metadata: { tenant: "b" } });
    expect(await documents.search("kettle", { where: { tenant: "a" }, budget: 9000 })).toHaveLength(120);
    expect(seen.map((texts) => texts.filter((each) => each.includes("Ours")).length)).toEqual([100]);
  });

  test("cannot put an outdated message above the current fact", async () => {
    const { engine } = await open({ reranker: byLength });
    const memory = engine.memory({ user: "u" });
    const at = new Date("2024-01-01");
    const message = { role: "user", content: "My home city is Bergen, where I have lived for many years." };
    await engine.session({ user: "u", id: "s", format: "openai-chat" }).append([message], { at });
    await memory.remember("Bergen", { key: "home city", at });
    await memory.remember("Oslo", { key: "home city" });
    expect(textsOf(await memory.search("home city"))).toEqual(["Oslo", message.content]);
  });

  test.each([
    ["throws", () => Promise.reject(new Error("down"))],
    ["hangs", () => new Promise(() => {})],
    ["gives too few scores", async () => [1]],
    ["gives no numbers", async (_, texts) => texts.map((_, index) => ({ index }))],
  ])("that %s leaves the usual order, with a warning", async (_, reranker) => {
    const { documents, codes, prepare } = await shopWith({ reranker, timeoutMs: 20 });
    expect(textsOf(await documents.search("kettle"))).toEqual(TEXTS);
    expect(codesOf(await prepare())).toEqual(["RERANKER_FAILED"]);
    expect(codes()).toEqual(["RERANKER_FAILED"]);
  });

  test("is told when it is late, and must be a function", async () => {
    let told;
    const reranker = (_query, _texts, signal) =>
      new Promise(() => signal.addEventListener("abort", () => (told = true)));
    await (await shopWith({ reranker, timeoutMs: 5 })).documents.search("kettle");
    expect(told).toBe(true);
    await expect(testEngine({ reranker: "cohere" })).rejects.toMatchObject(coded("INVALID_OPTIONS"));
  });
});
