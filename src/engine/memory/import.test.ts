import fc from "fast-check";
import { expect, test } from "vitest";
import { testEngine, textsOf } from "../../../test/engines.ts";
import { printable } from "../../apps/cli/terminal.ts";
import { HoldallError } from "../../base/errors.ts";
import { parseImport } from "./import.ts";

const RUNS = { seed: Number(process.env.HOLDALL_SEED ?? 1), numRuns: 40 * Number(process.env.HOLDALL_RUNS ?? 1) };
const newMemory = async () => (await testEngine()).memory({ user: "u" });
const withoutIds = (facts) => facts.map(({ id: _, ...fact }) => fact);

test.each(["markdown", "json"])(
  "%s carries every field and any text to another store, and importing again changes nothing",
  async (as) => {
    const unit = fc.constantFrom(...'a注\n-#;"\\ ', "<!--", "-->", "\n\n", "pinned");
    await fc.assert(
      fc.asyncProperty(fc.string({ unit }), fc.string({ unit, minLength: 1 }), async (text, key) => {
        const [from, to] = [await newMemory(), await newMemory()];
        await from.remember(`x${text}x`, { key, kind: "preference", ttlMs: 1e9 });
        await from.remember(`${text}y`, { pinned: true });
        const exported = await from.export(as);
        await to.import(exported);
        expect(withoutIds(await to.list())).toEqual(withoutIds(await from.list()));
        for (const memory of [from, to])
          expect(await memory.import(exported)).toEqual({ added: 0, unchanged: 2, forgotten: 0 });
      }),
      { seed: 1, numRuns: 40 },
    );
  },
);

const HOSTILE = [
  ...'a注\n\r\t\0\u001b\u0085\u00a0\u2028\u202a\u2069\ufeff-*#;:=_"\\ <>',
  ...["\ud800", "\\u202a", "<!--", "-->", "```", "~~~", "--", "1. ", "\n  ", " \n", "quoted", "<!-- id: x -->"],
];

test.each(["markdown", "json"])("%s survives the command's output and a file, whatever the facts hold", async (as) => {
  const engine = await testEngine();
  const text = fc.string({ unit: fc.constantFrom(...HOSTILE), minLength: 1, maxLength: 6 });
  const time = fc.constantFrom("0001-01-01T00:00:00Z", "2020-01-01T00:00:00Z", "2020-01-02T00:00:00.001Z");
  const fact = fc.record(
    {
      text: fc.oneof(
        text.filter((each) => each.trim()),
        fc.constantFrom("Yes", "No"),
      ),
      key: fc.oneof(
        text.filter((each) => each.isWellFormed() && !each.includes("\0")),
        fc.constantFrom("a", "b"),
      ),
      kind: fc.constantFrom("fact", "preference"),
      pinned: fc.boolean(),
      at: time,
      expiresAt: fc.constantFrom("9999-01-01", "+020000-01-01T00:00:00Z"),
    },
    { requiredKeys: ["text"] },
  );
  await fc.assert(
    fc.asyncProperty(fc.array(fact, { maxLength: 8 }), fc.boolean(), async (facts, replace) => {
      const [from, to] = [engine.memory({ user: "from" }), engine.memory({ user: "to" })];
      for (const memory of [from, to]) await memory.erase();
      await from.import(JSON.stringify({ facts }));
      const before = await from.list({ history: true });
      const file = Buffer.from(printable(await from.export(as))).toString();
      expect(await from.import(file, { replace })).toMatchObject({ added: 0, forgotten: 0 });
      expect(await from.list({ history: true })).toEqual(before);
      await to.import(file);
      expect(new Set(withoutIds(await to.list()))).toEqual(new Set(withoutIds(await from.list())));
    }),
    RUNS,
  );
});

test.each([
  ["Likes tea.\nAnd cake.", "- Likes tea.\n  And cake. <!-- at"],
  ["Call \u202a+47 555\u202c.", '- "Call \\u202a+47 555\\u202c." <!-- quoted; at'],
  ["One\r\ntwo", '- "One\\r\\ntwo" <!-- quoted; at'],
  ["One\ntwo  \nthree", '- "One\\ntwo  \\nthree" <!-- quoted; at'],
  ["--\nsigned", '- "--\\nsigned" <!-- quoted; at'],
])("%j is quoted only if plain Markdown would change it", async (text, line) => {
  const memory = await newMemory();
  await memory.remember(text);
  expect(await memory.export()).toContain(line);
});

test("two keys that had the same value at the same time both keep it in their history", async () => {
  const [from, to] = [await newMemory(), await newMemory()];
  for (const [n, town] of ["Porto", "Oslo"].entries())
    for (const key of ["home", "work"]) await from.remember(town, { key, at: new Date(n) });
  await to.import(await from.export("json"));
  expect(await to.list({ history: true })).toHaveLength(4);
});

test("any text is imported, or refused with a code", () => {
  const read = (text) => {
    try {
      return parseImport(text).every((line) => line.text.trim());
    } catch (error) {
      return error instanceof HoldallError;
    }
  };
  const unit = fc.constantFrom(...HOSTILE, "\n- ", "\n## ", "<!-- quoted -->", "<!-- key: ", "{", "[");
  fc.assert(fc.property(fc.string({ unit, maxLength: 20 }), read), { ...RUNS, numRuns: 10 * RUNS.numRuns });
});

test.each([
  ["dashes", `${"-".repeat(4e6)}x`],
  ["a key", `- a <!-- key: "${"x".repeat(12e6)} -->`],
  ["a parent with many children", `- ${"p".repeat(1e6)}\n${"  - c\n".repeat(3000)}`],
])("megabytes of %s are refused with a code", (_, text) => {
  expect(() => parseImport(text)).toThrow(HoldallError);
});

test("JSON carries the history too", async () => {
  const [from, to] = [await newMemory(), await newMemory()];
  for (const [n, town] of ["Porto", "Oslo", "Porto"].entries())
    await from.remember(town, { key: "home", at: new Date(n) });
  for (const _ of [1, 2]) await to.import(await from.export("json"));
  expect(withoutIds(await to.list({ history: true }))).toEqual(withoutIds(await from.list({ history: true })));
});

test("an edited line supersedes its fact, and a removed line is forgotten only with replace", async () => {
  const memory = await newMemory();
  for (const text of ["Has a dog.", "Plays chess."]) await memory.remember(text);
  const edited = (await memory.export()).replace("a dog", "two dogs").replace(/- Plays.*\n/, "- Sings.\n");
  expect(await memory.import(edited)).toEqual({ added: 2, unchanged: 0, forgotten: 0 });
  expect(textsOf(await memory.list()).sort()).toEqual(["Has two dogs.", "Plays chess.", "Sings."]);
  expect(await memory.import(edited, { replace: true })).toEqual({ added: 0, unchanged: 2, forgotten: 1 });
});

test("a file written by hand is read as it was meant", async () => {
  const memory = await newMemory();
  const file =
    "\ufeff# Me\n\nWorks nights,\nmostly.\n\n---\n* Has a cat <!-- my note -->\n1) Home: Oslo <!-- key = home; Pinned -->\n\n## What I prefer\n+ Short answers\n    with examples\n-\n";
  await memory.import(file.replaceAll("\n", "\r\n"));
  expect(await memory.list()).toMatchObject([
    { text: "Home: Oslo", key: "home", pinned: true },
    { text: "Short answers\nwith examples", kind: "preference" },
    { text: "Has a cat" },
    { text: "Works nights,\nmostly.", kind: "fact" },
  ]);
});

test.each([
  ["- Fine\n- Trip <!-- at: 01/02/2026 -->", 'Line 2: at is "01/02/2026"; it must be a date such as'],
  ["- Fine <!-- key: a; colour: red -->", "Line 1: a comment may hold"],
  ['{"facts": [{"text": "Fine"}, {"text": 5}]}', "facts[1].text is 5"],
  ['{"version": 9, "facts": []}', "Upgrade Holdall"],
  ["- Fine <!-- quoted -->", "Line 1: a text that is marked as quoted"],
  ['{"facts": [', "not valid JSON"],
])("a bad file names its fault and changes nothing: %#", async (text, message) => {
  const memory = await newMemory();
  await memory.remember("Old.");
  await expect(memory.import(text, { replace: true })).rejects.toThrow(message);
  expect(textsOf(await memory.list())).toEqual(["Old."]);
});

test("a line that is copied, edited twice or put back does what the file shows", async () => {
  const memory = await newMemory();
  await memory.remember("Has a dog.");
  await memory.remember("Oslo", { key: "city" });
  const file = await memory.export();
  const after = async (text, options) =>
    memory.import(text, options).then(async () => textsOf(await memory.list()).sort());
  expect(await after(file.replace(/- Has a dog(.*\n)/, "- Has kids$1$&"))).toEqual(["Has a dog.", "Has kids.", "Oslo"]);
  await after(file.replace("dog", "dgo").replace("Oslo", "Bergn"));
  expect(await after(file.replace("dog", "cat").replace("Oslo", "Bergen"))).toEqual([
    "Bergen",
    "Has a cat.",
    "Has kids.",
  ]);
  const cat = (await memory.list()).find(({ text }) => text === "Has a cat.");
  expect(textsOf(await memory.forget({ id: cat.id }))).toEqual(["Has a cat.", "Has a dgo.", "Has a dog."]);
  expect(await after(file, { replace: true })).toEqual(["Has a dog.", "Oslo"]);
});

test("nested items and headings say what a fact is about, and front matter and comments are no facts", async () => {
  const memory = await newMemory();
  await memory.remember("Allergic to nuts.", { key: "allergy", pinned: true });
  const added =
    "  - also sesame\n- Family:\n\t- Two kids\n<!--\n- Lives in Rome\n-->\n## Ann\n- Sings\n## Preferences\n### Code\n- Run this\n```sh\n# make\n\n```\n";
  await memory.import(`---\nname: x\n---\n${await memory.export()}${added}`, { replace: true });
  expect((await memory.list()).map(({ kind, pinned, text }) => `${pinned ? "pinned" : kind} ${text}`).sort()).toEqual([
    "fact Allergic to nuts: also sesame",
    "fact Ann: Sings",
    "fact Family: Two kids",
    "pinned Allergic to nuts.",
    "preference Code: Run this\n```sh\n# make\n\n```",
  ]);
});
