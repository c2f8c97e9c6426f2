import { expect, test } from "vitest";
import { WordTable } from "./word-table.ts";

const checksum = (word) => 1 + (word.reduce((sum, byte) => (sum * 31 + byte + 1) % 65_521, 0) % 255);

function tableCounting(words) {
  let asked = 0;
  const table = new WordTable((word) => {
    asked++;
    return checksum(word);
  });
  const bytes = new Uint8Array(Buffer.from(words.join("")));
  const view = new DataView(bytes.buffer);
  function wrongWords() {
    let end = 0;
    return words.filter(({ length }) => {
      end += length;
      return table.count(bytes, view, end - length, end) !== checksum(bytes.subarray(end - length, end));
    });
  }
  return { wrongWords, asked: () => asked };
}

test("words that open alike keep their own counts, and are counted once", () => {
  const words = [
    "a",
    "a\0",
    "\0",
    "abcd",
    "abcde",
    "abcdefgh",
    "abcdefgh\0",
    "abcdefghi",
    "abcdefghj",
    "a".repeat(255),
  ];
  const { wrongWords, asked } = tableCounting(words);
  expect([...wrongWords(), ...wrongWords()]).toEqual([]);
  expect(asked()).toBe(words.length);
});

test("counts stay right as the table fills and grows, for long words and at the very end of the bytes", () => {
  const words = Array.from({ length: 70_000 }, (_, n) => `${"x".repeat(n % 500 ? n % 24 : 300)}${n}`);
  const { wrongWords } = tableCounting([...words, "z"]);
  expect([...wrongWords(), ...wrongWords()]).toEqual([]);
});
