import { expect, test } from "vitest";
import { spansOf } from "./chunks.ts";

test.each([" ", "\t", "\n", "\u00a0"])("a run of %j counts as no words, and loses none", (space) => {
  const text = `one two${space.repeat(300_000)}three four five`;
  const words = spansOf(text, 3).map(({ start, end }) => text.slice(start, end).split(/\s+/));
  expect(words.flat()).toEqual(["one", "two", "three", "four", "five"]);
  expect(words).toHaveLength(2);
});
