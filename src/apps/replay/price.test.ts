import { expect, test } from "vitest";
import { priceOf } from "./price.ts";

test.each([
  // No charge for writing: 40,000 at $2.50 and 60,000 at $1.25 a million.
  ["gpt-4o", 100_000, 0.175],
  ["openai/gpt-4o", 100_000, 0.175],
  // Written at $3.75 and read at $0.30.
  ["claude-sonnet-4-5", 100_000, 0.168],
  ["us.anthropic.claude-sonnet-4-5-20250929-v1:0", 100_000, 0.168],
  // Twice that for a long request.
  ["claude-sonnet-4-5", 260_000, 1.536],
  // No cache at all.
  ["gpt-4", 100_000, 3],
])("%s prices %i tokens, 60,000 of them cached, at $%d", (model, tokens, dollars) => {
  expect(priceOf(model)({ tokens, cached: 60_000 })).toBeCloseTo(dollars, 9);
});

test("an unknown model has no price", () => {
  expect([priceOf("my-own-model"), priceOf(undefined)]).toEqual([undefined, undefined]);
});
