// Counts word by word, so that words seen before need no tokenizing. It works on UTF-8, since a loop over bytes is three
// times as quick as one over the many kinds of string that an engine has.
import { codePointStart } from "../../base/text/boundary.ts";
import { knowingLast } from "./last-text.ts";
import type vocabularies from "./vocabularies.cts";
import { WordTable } from "./word-table.ts";

type Vocabulary = ReturnType<typeof vocabularies.o200k>;

/** `<|endoftext|>` in a message is ordinary text. */
const AS_TEXT = { disallowedSpecial: new Set<string>() };
/** The tokenizer's pattern overflows the stack on very long unbroken runs. */
const SLICE = 2 ** 17;
/** The tokenizer's own cache keeps whole inputs alive, and the table of words does its job, so it is emptied after this many bytes. */
const RETAINED_BYTES = 2 ** 20;
/** A table of words repays its making only after about this many characters, which a short-lived process may not reach. */
const COUNTED_WHOLE = 400_000;
const TAB = 9;
const NEWLINE = 10;
const SPACE = 32;
const SLASH = 47;

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const scratch = new Uint8Array(2 ** 18);
const scratchView = new DataView(scratch.buffer);

/** Whether the character with a byte at `at` is certainly not white space. No blank in Unicode has one of these first bytes. */
function isVisible(bytes: Uint8Array, at: number): boolean {
  const byte = bytes[at] ?? 0;
  if (byte < 0x80) return byte > SPACE;
  return byte < 0xc0 ? isVisible(bytes, at - 1) : (byte > 0xc2 && byte < 0xe1) || (byte > 0xe3 && byte < 0xef);
}

/** Whether the line that starts at `at` holds text that cannot join the line end before it. */
function startsLine(bytes: Uint8Array, at: number, length: number): boolean {
  let first = at;
  while (first < length && (bytes[first] === SPACE || bytes[first] === TAB)) first++;
  return first < length && isVisible(bytes, first) && bytes[at] !== SLASH;
}

/** What a pair of bytes says of a word's ending between them. The lowest bit is set wherever one may. */
const ENDS = { surely: 1, perhaps: 3 };
const BETWEEN = new Uint8Array(2 ** 16).fill(ENDS.perhaps, NEWLINE << 8, (NEWLINE + 1) << 8);
const ASCII = Array.from({ length: 128 }, (_, byte) => String.fromCharCode(byte));
for (const run of [/[A-Za-z]/, /\d/]) {
  // An apostrophe may join the letters before it.
  const after = ASCII.map((next) => (run.test(next) || next === "'" ? 0 : ENDS.surely));
  for (const [byte, last] of ASCII.entries()) if (run.test(last)) BETWEEN.set(after, byte << 8);
}
for (let byte = SPACE + 1; byte < 256; byte++) BETWEEN[(byte << 8) | SPACE] = byte < 0x80 ? ENDS.surely : ENDS.perhaps;

/** The places in a stretch of bytes where a word may end, each with two bits from `BETWEEN`. */
const places = new Int32Array(1024);

/** Returns how many it found. The loop has no branch, since a processor cannot guess where words end. */
function findPlaces(bytes: Uint8Array, from: number, length: number): number {
  const count = Math.min(places.length, length - from);
  let found = 0;
  for (let i = 0, pair = bytes[from - 1] as number; i < count; i++) {
    pair = ((pair << 8) | (bytes[from + i] as number)) & 0xffff;
    const ends = BETWEEN[pair] as number;
    places[found] = (i << 2) | ends;
    found += ends & 1;
  }
  return found;
}

const endsAt = (bytes: Uint8Array, at: number, length: number): boolean =>
  bytes[at - 1] === NEWLINE ? startsLine(bytes, at, length) : isVisible(bytes, at - 1);

/**
 * No token of OpenAI's spans the end of a run of ASCII letters or digits, the end of a word that a space follows, or the start
 * of a line, so the sum is the count of the whole.
 */
function countWords(table: WordTable, bytes: Uint8Array, length: number): number {
  const view = bytes === scratch ? scratchView : new DataView(bytes.buffer, bytes.byteOffset);
  let tokens = 0;
  let start = 0;
  for (let from = 1; from < length; from += places.length) {
    for (let i = 0, found = findPlaces(bytes, from, length); i < found; i++) {
      const place = places[i] as number;
      const end = from + (place >> 2);
      if ((place & 3) === ENDS.perhaps && !endsAt(bytes, end, length)) continue;
      tokens += table.count(bytes, view, start, end);
      start = end;
    }
  }
  return length > 0 ? tokens + table.count(bytes, view, start, length) : 0;
}

export function wordCounter(load: () => Vocabulary): (text: string) => number {
  let vocabulary: Vocabulary | undefined;
  let counted = 0;
  let words: WordTable | undefined;
  let retained = 0;

  function tokenize(text: string): number {
    vocabulary ??= load();
    let tokens = 0;
    for (let start = 0; start < text.length; ) {
      const end = text.length - start > SLICE ? codePointStart(text, start + SLICE) : text.length;
      tokens += vocabulary.countTokens(text.slice(start, end), AS_TEXT);
      start = end;
    }
    retained += text.length * 2 + tokens * 8;
    if (retained > RETAINED_BYTES) {
      vocabulary.clearMergeCache();
      retained = 0;
    }
    return tokens;
  }

  function count(text: string): number {
    counted += text.length;
    // UTF-8 replaces a lone surrogate too, so both ways count the same text.
    if (counted < COUNTED_WHOLE && text.length <= SLICE) return tokenize(text.toWellFormed());
    words ??= new WordTable((word) => tokenize(decoder.decode(word)));
    const fits = 3 * text.length <= scratch.length;
    const bytes = fits ? scratch : encoder.encode(text);
    return countWords(words, bytes, fits ? encoder.encodeInto(text, scratch).written : bytes.length);
  }

  return knowingLast(count);
}
