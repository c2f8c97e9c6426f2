import { expect, test } from "vitest";
import { forgetDigest, keepDigest, pastDigest } from "./past-digests.ts";

test("digests come back exactly, also when there are more than can be kept as text", () => {
  const digests = Array.from({ length: 40 }, (_, n) => `<${n}> → 注文 😀 naïve\n`.repeat(5000));
  const keys = digests.map(keepDigest);
  for (let round = 0; round < 2; round++) expect(keys.every((key, n) => pastDigest(key) === digests[n])).toBe(true);
  for (const key of keys) forgetDigest(key);
  expect(keys.map(pastDigest).filter(Boolean)).toEqual([]);
});
