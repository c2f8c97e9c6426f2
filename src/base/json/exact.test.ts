import fc from "fast-check";
import { expect, test } from "vitest";
import { parseExact, stringifyExact } from "./exact.ts";
import { matchesTape, takeSnapshot } from "./snapshot.ts";

const text = fc
  .array(fc.constantFrom("\ufdd0", "12", "1234567890123456789", '"', "\\", ":", ",", "{", "]", "a"), { maxLength: 4 })
  .map((parts) => JSON.stringify(parts.join("")));
const key = fc.oneof(text, fc.constantFrom('"7"', '"50256"', '"007"', '"__proto__"', '"toJSON"'));
const number = fc.oneof(
  fc.bigInt({ min: -(10n ** 20n), max: 10n ** 20n }).map(String),
  fc.constantFrom("1e999", "0.12345678901234567890123", "12345678.123456789012", "1.5", "null", "true"),
);
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(text, number),
    fc.array(tie("json"), { maxLength: 4 }).map((items) => `[${items}]`),
    fc
      .uniqueArray(fc.tuple(key, tie("json")), { maxLength: 4, selector: ([name]) => name })
      .map((fields) => `{${fields.map((field) => field.join(":"))}}`),
  ),
}));

test("any JSON is written as it was read, and so is its snapshot", () => {
  const property = fc.property(json, (value) => {
    const parsed = parseExact(`[${value}]`);
    const { copy, tape } = takeSnapshot(parsed);
    expect([stringifyExact(parsed), matchesTape(parsed, tape)]).toEqual([`[${value}]`, true]);
    expect(stringifyExact(copy)).toBe(`[${value}]`);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("a copy keeps the spelling of the fields that it does not change", () => {
  const value = parseExact('{"9":1,"seed":12345678901234567890,"id":12345678901234567891,"1":2}');
  expect(stringifyExact({ ...value, id: "x", 1: undefined, added: new Date(0) })).toBe(
    '{"9":1,"seed":12345678901234567890,"id":"x","added":"1970-01-01T00:00:00.000Z"}',
  );
});

test("of a repeated key, the later value counts", () => {
  const value = parseExact('{"a":{"n":12345678901234567890},"b":[[1e999]],"c":1e999,"a":{"n":1},"b":2,"c":3}');
  expect(stringifyExact(value)).toBe('{"a":{"n":1},"b":2,"c":3}');
});

test("indenting is that of JSON.stringify", () => {
  const source = '{"1":[1,{},[]],"a":{"b":null}}';
  expect(stringifyExact(parseExact(source), undefined, 2)).toBe(JSON.stringify(JSON.parse(source), null, 2));
});

test("a long number is not taken for a string of its digits", () => {
  const [bare, quoted] = ["[12345678901234567890]", '["12345678901234567890"]'].map((source) => parseExact(source));
  expect([matchesTape(bare, takeSnapshot(quoted).tape), matchesTape(quoted, takeSnapshot(bare).tape)]).toEqual([
    false,
    false,
  ]);
});
