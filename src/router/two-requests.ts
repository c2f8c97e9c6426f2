// Many a single request has halves that resemble two intents ("My card was declined. Is it blocked?").
// Several signs together tell it from two requests.

import { UNSPACED_SCRIPT } from "../base/text/boundary.ts";
import type { Classifier } from "./classifier.ts";
import { kinship, type Profile } from "./profile.ts";
import { best, type Scored } from "./score.ts";

/** A split whose parts fit different intents. */
export interface Pair {
  split: Split;
  requests: [Scored, Scored];
  signs: Signs;
}

type Signs = typeof BY_WORDING;

/** Logistic regression on single and joined messages of CLINC150 and Banking77, with routers large and small. */
export const BY_WORDING = {
  base: -8,
  /** The scores of the two parts. */
  weaker: 5.6,
  stronger: 4.5,
  /** The best score of the whole text, which a second request dilutes. */
  whole: -8.4,
  /** The whole text's lower score for the two intents. */
  trace: 3,
  /** The higher score of a part for the other part's intent. */
  crossing: -3.7,
  /** Whether the whole text's best intent is one of the two. */
  leads: 2.9,
  marked: 2.8,
  kinship: -6.2,
  /** The length of the text, and of the shorter part, against the examples'. */
  length: 2.7,
  partLength: 1.3,
  /** 1 for a router with few examples, whose scores all run lower, and 0 for one with many. */
  scarcity: 2.4,
};
export const BY_MEANING: Signs = {
  base: -9.7,
  weaker: 8.8,
  stronger: 12.8,
  whole: -16.8,
  trace: 0.7,
  crossing: -3.2,
  leads: 1.6,
  marked: 3,
  kinship: -3.8,
  length: 2.1,
  partLength: 1.6,
  scarcity: 3.6,
};

/** Bounded, since real messages can be far longer than the examples that someone typed. */
const lengthRatio = (length: number, { length: usual }: Profile): number => Math.min(1, Math.log(length / usual));

/** `scores` are those of the whole text and of its two parts. */
export function pairOf(model: Classifier, split: Split, scores: number[][]): Pair | undefined {
  const [whole = [], left = [], right = []] = scores;
  const [top, a, b] = scores.map((each) => best(each, 1)[0]) as [Scored, Scored, Scored];
  if (a.intent === b.intent || Math.min(a.score, b.score) <= 0) return undefined;
  const profile = ({ intent }: Scored): Profile => model.profiles[intent] as Profile;
  const [first, second] = split.parts;
  const signs = {
    base: 1,
    weaker: Math.min(a.score, b.score),
    stronger: Math.max(a.score, b.score),
    whole: top.score,
    trace: Math.min(whole[a.intent] as number, whole[b.intent] as number),
    crossing: Math.max(left[b.intent] as number, right[a.intent] as number),
    leads: Number(top.intent === a.intent || top.intent === b.intent),
    marked: Number(split.isMarked),
    kinship: kinship(profile(a), profile(b)),
    length: lengthRatio(first.length + second.length, profile(top)),
    partLength: Math.min(lengthRatio(first.length, profile(a)), lengthRatio(second.length, profile(b))),
    scarcity: Math.min(1, Math.max(0, 2 - Math.log10(model.examples / model.intents.length))),
  };
  return { split, requests: [a, b], signs };
}

/** Above 0, the pair is taken for two requests. */
export function evidence({ signs }: Pair, weights: Signs): number {
  return (Object.keys(weights) as (keyof Signs)[]).reduce((sum, sign) => sum + weights[sign] * signs[sign], 0);
}

/** A way to read a text as two requests. */
interface Split {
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
