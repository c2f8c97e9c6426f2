import fc from "fast-check";
import { countTokens as o200k } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { prose } from "../../../test/histories.ts";
import { orders } from "../../../test/orders.ts";
import { assemble } from "../index.ts";

const tokenizer = (text) => text.split(/\s+/).filter(Boolean).length;
const section = (id, words, more) => ({ id, text: Array(words).fill(id).join(" "), ...more });
const sent = (sections, options) =>
  assemble(sections, { tokenizer, ...options })
    .text.split("\n\n")
    .map((text) => text.split(" ")[0]);

test("the text is never over budget, and holds every pinned section", () => {
  const shape = fc.record({ words: fc.nat(80), priority: fc.nat(3), truncatable: fc.boolean() });
  let withOtherSections = 0;
  fc.assert(
    fc.property(
      fc.array(shape),
      fc.integer({ min: 5, max: 300 }),
      fc.constantFrom("given", "edges"),
      (shapes, budget, order) => {
        const sections = shapes.map(({ words, ...rest }, i) => ({ id: `s${i}`, text: prose(i, words), ...rest }));
        const { text, report } = assemble([...sections, { id: "rule", text: "Be brief.", pinned: true }], {
          budget,
          order,
        });
        expect(o200k(text)).toBe(report.tokens.after);
        expect(report.tokens.after).toBeLessThanOrEqual(budget);
        expect(text).toContain("Be brief.");
        withOtherSections += Number(text !== "Be brief.");
      },
    ),
    { seed: 1 },
  );
  expect(withOtherSections).toBeGreaterThan(50);
});

test("the lowest priority goes first, and the rest keep their order", () => {
  const sections = [
    section("b", 5, { priority: 2 }),
    section("c", 5, { priority: 1 }),
    section("a", 5, { priority: 3 }),
  ];
  expect(sent(sections, { budget: 10 })).toEqual(["b", "a"]);
});

test("a section that does not fit blocks no smaller one", () => {
  expect(sent([section("big", 50, { priority: 9 }), section("small", 5)], { budget: 10 })).toEqual(["small"]);
});

test("a truncatable section is cut between words, also where words have no spaces", () => {
  const cut = (text, budget) =>
    assemble([{ id: "a", text, truncatable: true }], { budget, tokenizer: (part) => part.length });
  expect(cut("alpha beta gamma", 13)).toMatchObject({
    text: "alpha beta",
    report: { sections: [{ fate: "shortened" }] },
  });
  expect(cut("東京大学の図書館です", 6).text).toBe("東京大学の");
});

const truncated = (text, budget, more) => assemble([{ id: "a", text, truncatable: true, ...more }], { budget }).text;

test.each([200, 1000, 5000])("minified JSON fills a budget of %i with whole records, and counts the rest", (budget) => {
  const rows = orders(500);
  // A section that was capped and then truncated must still count what it hides from the original.
  const text = truncated(JSON.stringify(rows), budget, { maxTokens: 6000 });
  const sent = text.split("\n").filter((line) => line.includes("ORD-"));
  expect(rows.map((row) => `|${Object.values(row).join("|")}|`.replace(/\d+\.50/, '"$&"'))).toEqual(
    expect.arrayContaining(sent),
  );
  expect(text).toContain(`[… ${500 - sent.length} more rows`);
  expect(o200k(text)).toBeGreaterThan(budget * 0.9);
});

test("a log keeps its failure, in whole lines", () => {
  const lines = Array.from({ length: 900 }, (_, n) =>
    n === 444 ? "ERROR disk full" : `job ${n} finished in ${n % 9} ms`,
  );
  const sent = truncated(lines.join("\n"), 300).split("\n");
  expect(sent).toContain("ERROR disk full");
  expect(o200k(truncated(lines.join("\n"), 120))).toBeGreaterThan(105);
  expect(lines).toEqual(expect.arrayContaining(sent.filter((line) => !/^\[… \d+ lines?\]$/.test(line))));
});

test("prose keeps its first sentences, and says how much follows", () => {
  const whole = Array.from({ length: 300 }, (_, n) => `Chapter ${n} tells of the sea.`).join(" ");
  const [, start, hidden] = /^(.*sea\.) \[… ([\d,]+) characters\]$/.exec(truncated(whole, 200));
  expect(start).toBe(whole.slice(0, -Number(hidden.replace(",", ""))));
  expect(o200k(start)).toBeGreaterThan(170);
});

test("a budget too small for one record gives the first fields", () => {
  expect(truncated(JSON.stringify(orders(50)), 14)).toBe('[{"id":"ORD-1000","status":"delivered"');
});

test("maxTokens caps a section although there is room", () => {
  expect(assemble([section("a", 9, { maxTokens: 2 })], { budget: 100, tokenizer }).text).toBe("a a");
});

test("edge order puts the best two at the ends", () => {
  const sections = [1, 2, 3, 4, 5].map((rank) => section(`r${rank}`, 1, { priority: -rank }));
  expect(sent(sections, { budget: 99, order: "edges" })).toEqual(["r1", "r3", "r5", "r4", "r2"]);
});

test("pinned sections that overflow are named", () => {
  const sections = [section("law", 8, { pinned: true }), section("tone", 4, { pinned: true }), section("other", 1)];
  expect(() => sent(sections, { budget: 10 })).toThrow(
    expect.objectContaining({ code: "BUDGET_TOO_SMALL", message: expect.stringContaining('"law" 8, "tone" 4.') }),
  );
});

test("a bad section is named", () => {
  expect(() => sent([{ id: "a" }], { budget: 9 })).toThrow("sections[0].text is missing");
  expect(() => sent([section("a", 1), section("a", 1)], { budget: 9 })).toThrow('sections[1].id repeats "a"');
});

test.each([
  ["pined", "pinned"],
  ["max_tokens", "maxTokens"],
  ["truncate", "truncatable"],
  ["summarise", "summarize"],
])("the field %s is taken for a misspelling, and a caller's own fields are not", (field, meant) => {
  const section = { id: "a", text: "Hello.", price: 3, summary: "Hi.", source: "user" };
  expect(assemble([section], { budget: 9 }).text).toBe("Hello.");
  expect(() => assemble([{ ...section, [field]: true }], { budget: 9 })).toThrow(`Did you mean ${meant}?`);
});
