import fc from "fast-check";
import { expect, test } from "vitest";
import { parseExact } from "./exact.ts";
import { fingerprintOf } from "./fingerprint.ts";

const idOf = (value, seed = 1) => fingerprintOf(value, seed).id;

test("equal content has one fingerprint under one seed", () =>
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: "binary" }), (value) => {
      const json = JSON.stringify(value);
      expect(fingerprintOf(JSON.parse(json), 1)).toEqual(fingerprintOf(JSON.parse(json), 1));
      expect(idOf(value, 1)).not.toBe(idOf(value, 2));
    }),
  ));

test("values that look alike are told apart", () => {
  const long = "x".repeat(100);
  const values = [
    ...[null, "null", undefined, true, "true", 0, -0, "0", "", "\0", "\0\0", [], {}, [[]], [[], []], [[[]]]],
    ...[
      ["ab", "c"],
      ["a", "bc"],
      { a: "b" },
      ["a", "b"],
      { a: 1, b: 2 },
      { b: 2, a: 1 },
      { a: {}, b: 1 },
      { a: { b: 1 } },
    ],
    ...[long, `${long}\0`, `${long}\ud800`, `${long}\ud801`, `${long}\ufffd`, new TextEncoder().encode(long)],
    ...['{"1":0,"2":0}', '{"2":0,"1":0}', "[0.10000000000000000001]", "[0.1]"].map((json) => parseExact(json)),
  ];
  expect(new Set(values.map((value) => idOf(value))).size).toBe(values.length);
});

test.each(["a", "é", "注"])("every place counts in a long run of %s", (letter) => {
  const length = 70_001;
  const places = [0, 1, 2, 3, 32_767, 32_768, 32_769, 65_535, 65_536, 69_999, 70_000];
  const texts = places.map((place) => `${letter.repeat(place)}b${letter.repeat(length - place - 1)}`);
  const values = [letter.repeat(length), ...texts].flatMap((text) => [text, new TextEncoder().encode(text)]);
  expect(new Set(values.map((value) => idOf(value))).size).toBe(values.length);
});
