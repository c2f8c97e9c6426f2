import { UNSPACED_SCRIPT } from "../base/text/boundary.ts";

/** A way to read a text as two requests. */
export interface Split {
  parts: [string, string];
  /** Whether punctuation or a conjunction stands between the parts. */
  isMarked: boolean;
}

const CONJUNCTIONS =
  `and also then plus but additionally afterwards besides btw y además también luego et puis aussi ensuite
  und außerdem dann e poi inoltre também depois en daarna och og oraz ve dan и потом также і و और 그리고`.split(/\s+/);
const UNSPACED_CONJUNCTIONS = "然后 然後 并且 並且 还有 還有 另外 顺便 順便 以及 そして それから それと あと และ".split(
  " ",
);
const MARK = new RegExp(
  `(?:\\s*(?:${[
    "[,;.!?&+/](?=\\s)",
    "[\\n，；。！？、،؟।—]",
    "(?<=\\s)[-–](?=\\s)",
    `(?<!\\S)(?:${CONJUNCTIONS.join("|")})(?=[\\s,])`,
    ...UNSPACED_CONJUNCTIONS,
  ].join("|")}))+`,
  "giu",
);
const GAP = new RegExp(` |(?<=${UNSPACED_SCRIPT.source})(?=${UNSPACED_SCRIPT.source})`, "gu");
const LETTER = /\p{L}/u;
/** Of each kind. With this many at most, a long text takes time in proportion to its length. */
const MOST_SPLITS = 24;

function splitsAt(text: string, pattern: RegExp, isMarked: boolean): Split[] {
  const places = [...text.matchAll(pattern)];
  const every = Math.ceil(places.length / MOST_SPLITS);
  return places
    .filter((_, i) => i % every === 0)
    .map(({ index, 0: gap }): Split => ({ parts: [text.slice(0, index), text.slice(index + gap.length)], isMarked }))
    .filter(({ parts }) => parts.every((part) => LETTER.test(part)));
}

/** Gaps between words count too, since people run requests together and no list has every conjunction. */
export function splitsOf(text: string): Split[] {
  const tidy = text.replace(/\s+/g, (gap) => (gap.includes("\n") ? "\n" : " "));
  return [...splitsAt(tidy, MARK, true), ...splitsAt(tidy, GAP, false)];
}
