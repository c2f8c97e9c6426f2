import { expect, test } from "vitest";
import { parseExact } from "./exact.ts";

test.each([
  '{"seed":12345678901234567890,"bias":{"50256":-100,"13":5,"a":1}}',
  "[0.12345678901234567890123,-9007199254740993,1e999]",
  '{"text":"\\"7\\": 12345678901234567890 \\\\","7":"8"}',
  '{"own":"\ufdd0 1234567890123456"}',
])("%s is written as it was read", (json) => {
  const { value, stringify } = parseExact(json);
  expect(stringify(structuredClone(value))).toBe(json);
});

test("a long number that an edit quotes in text is plain there", () => {
  const { value, stringify } = parseExact('{"id":12345678901234567890}');
  expect(stringify({ text: `id=${value.id}` })).toBe('{"text":"id=12345678901234567890"}');
});
