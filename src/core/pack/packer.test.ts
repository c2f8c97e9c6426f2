import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { changes, checkWithChanges } from "../../../test/changing.ts";
import { DIALECTS, FORMATS } from "../../../test/dialects.ts";
import { byCharacters, chat, play, runs, scripts, someOptions, toolLoop } from "../../../test/histories.ts";
import { countTokens, createPacker, pack, recall } from "../index.ts";
import { packAs } from "./pack.ts";

test("the report of a long history lists its own call's entries, however late they are read", () => {
  const options = { format: "openai-chat", budget: 3000, tokenizer: byCharacters };
  const { messages } = toolLoop("openai-chat", 600);
  const packer = createPacker(options);
  const { report } = packer.pack(messages.slice(0, -40));
  packer.pack(messages);
  packer.pack([...messages.slice(0, 50), { role: "user", content: "Start again from here." }]);

  const early = pack(messages.slice(0, -40), options).report.entries;
  expect(structuredClone(report).entries).toEqual(early);
  expect(report.entries).toBe(report.entries);
  expect(report.entries).toHaveLength(messages.length - 40);
  expect([0, 500, -1].map((index) => report.entries.at(index).fate)).toEqual(["kept", "dropped", "kept"]);
  expect(recall(messages, { format: "openai-chat", ref: report.entries[501].ref })).toHaveLength(1);
  report.entries = [];
  expect(JSON.parse(JSON.stringify(report)).entries).toEqual([]);
});

describe.each(FORMATS)("%s", (format) => {
  const base = { format, model: DIALECTS[format].model };
  const ownRuns = (count) => ({ ...runs(count), seed: runs(count).seed * FORMATS.length + FORMATS.indexOf(format) });

  test("with steady options, a packer returns what pack does", () =>
    fc.assert(
      fc.asyncProperty(scripts(25), someOptions, (script, given) => {
        const packer = createPacker({ ...base, ...given });
        return play(format, script, (input) => {
          const packed = packer.pack(input);
          expect(packed).toEqual(pack(input, { ...base, ...given }));
          return packed.request;
        });
      }),
      ownRuns(2),
    ));

  test("the guarantees hold while the budget and the tools change", async () => {
    let cuts = 0;
    const property = fc.asyncProperty(scripts(40), changes(40), someOptions, async (script, changes, given) => {
      const options = { ...base, ...given };
      const packer = createPacker(options);
      const recallIn = (ref, input) => recall(input, { ...base, ref });
      cuts += await checkWithChanges({ script, changes, options }, packer.pack, recallIn);
    });
    await fc.assert(property, ownRuns(4));
    expect(cuts).toBeGreaterThan(1);
  });
});

const CHAT = { format: "openai-chat", model: "gpt-4o", budget: 6000 };
const extendsLast = (request, last) =>
  JSON.stringify(request.messages.slice(0, last.messages.length)) === JSON.stringify(last.messages);

/** For each of 60 calls under a budget that moves, whether it rewrote the last request, and whether it said so. */
function rewritesOf(send) {
  let last;
  return Array.from({ length: 60 }, (_, n) => {
    const { request, report } = send(toolLoop("openai-chat", n + 1), { ...CHAT, budget: 6000 - (n % 3) * 400 });
    const rewrote = last !== undefined && !extendsLast(request, last);
    last = request;
    return { rewrote, cut: report.cut };
  });
}

test.each([
  ["a packer", () => createPacker(CHAT).pack],
  ["an adapter", () => (request, options) => packAs("an adapter", structuredClone(request), options)],
])("under a budget that moves, %s cuts about as seldom as under the least of them", (_, sender) => {
  const steady = rewritesOf((request) => pack(request, { ...CHAT, budget: 5200 })).filter(({ cut }) => cut).length;
  const calls = rewritesOf(sender());
  expect(calls.map(({ cut }) => cut)).toEqual(calls.map(({ rewrote }) => rewrote));
  expect(calls.filter(({ cut }) => cut).length).toBeGreaterThan(3);
  expect(calls.filter(({ cut }) => cut).length).toBeLessThanOrEqual(steady + 1);
});

test("under a budget that moves, pack returns what a new process would, and reports every rewrite", () => {
  const calls = rewritesOf((request, options) => {
    const packed = pack(request, { ...options, tokenizer: byCharacters });
    if (request.messages.length % 20 === 0)
      expect(packed.request).toEqual(pack(request, { ...options, tokenizer: (text) => byCharacters(text) }).request);
    return packed;
  });
  expect(calls.map(({ cut }) => cut)).toEqual(calls.map(({ rewrote }) => rewrote));
  expect(calls.filter(({ cut }) => cut).length).toBeGreaterThan(20);
});

test("an adapter finds each of many conversations that open alike, also after its packed request was counted", () => {
  const requestOf = (name, turns) => {
    const { messages, ...rest } = chat("openai-chat", turns, 200);
    return {
      ...rest,
      messages: messages.map((entry, i) => (i > 1 ? { ...entry, content: `${name} ${entry.content}` } : entry)),
    };
  };
  const names = ["Ann", "Bo", "Cy"];
  const packers = names.map(() => createPacker(CHAT));
  for (let turns = 1; turns <= 25; turns++) {
    for (const [i, name] of names.entries()) {
      const options = { ...CHAT, budget: 5000 - ((turns + i) % 3) * 400 };
      const packed = packAs("a server", requestOf(name, turns), options);
      expect(packed).toEqual(packers[i].pack(requestOf(name, turns), options));
      countTokens(packed.request, CHAT);
    }
  }
});

test("a packer takes copies, a moved cache marker and another model, and reports another history", () => {
  const packer = createPacker({ format: "anthropic", budget: 5000 });
  const marked = (steps) => {
    const request = structuredClone(toolLoop("anthropic", steps));
    request.messages.at(-1).content.at(-1).cache_control = { type: "ephemeral" };
    return request;
  };
  const steps = 30;
  for (let n = 1; n < steps; n++) packer.pack(marked(n));
  const before = packer.pack(marked(steps), { budget: 9000 });
  const after = packer.pack(marked(steps + 1), { budget: 9000, model: "claude-haiku-4-5" });
  expect(after.report.cut).toBe(false);
  expect(after.request.messages.slice(0, before.request.messages.length - 1)).toEqual(
    before.request.messages.slice(0, -1),
  );
  expect(after.report.tokens.after).toBe(
    countTokens(after.request, { format: "anthropic", model: "claude-haiku-4-5" }),
  );
  const other = chat("anthropic", 3);
  expect(packer.pack(other)).toMatchObject({ request: other, report: { cut: true, cutReason: "history" } });
});

test("a packer checks its options when it is made, and its overrides on each call", () => {
  expect(() => createPacker({ budget: 100 })).toThrow(/format/);
  expect(() => createPacker({ ...CHAT, budgit: 100 })).toThrow(/no option "budgit"/);
  expect(() => createPacker(CHAT).pack(chat("openai-chat", 1), { budget: -1 })).toThrow(/budget/);
  expect(createPacker(CHAT).pack(chat("openai-chat", 1), { budget: undefined }).report.tokens.budget).toBe(6000);
});
