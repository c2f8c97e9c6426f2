// What the user or a call asked about, and which clips hold it.
import { UNSPACED_SCRIPT } from "../../base/text/boundary.ts";
import { findNames } from "./names.ts";
import type { Choice } from "./selection.ts";

/** Terms in lower case, each with its weight. */
export type Focus = ReadonlyMap<string, number>;

const MOST_TERMS = 48;
/** A long text states its question at one end or the other. */
const END_LENGTH = 500;
const WEIGHT = { name: 2, word: 0.6 };
/** Words match by their beginnings, which serves as stemming in any language. */
const STEM = { least: 5, ending: 2 };
/** A term in more than this share of the clips tells none of them apart. */
const COMMON_SHARE = 0.3;

function wordsIn(text: string): string[] {
  return (text.match(/[\p{L}\p{M}]{2,40}|\d{3,40}/gu) ?? []).flatMap((word) => {
    if (UNSPACED_SCRIPT.test(word)) return Array.from(word.slice(1), (_, i) => word.slice(i, i + 2));
    if (/^\d/.test(word)) return word;
    return word.length < 3 ? [] : word.slice(0, Math.max(STEM.least, word.length - STEM.ending));
  });
}

/** `texts` come most important first. */
export function focusOn(texts: readonly string[]): Focus {
  const ends = texts.map((text) =>
    text.length > 2 * END_LENGTH ? `${text.slice(-END_LENGTH)}\n${text.slice(0, END_LENGTH)}` : text,
  );
  const names = ends.flatMap((text) => [...findNames(text).keys()]).slice(0, MOST_TERMS / 2);
  const focus = new Map(names.map((name) => [name.toLowerCase(), WEIGHT.name]));
  for (const word of ends.flatMap(wordsIn)) {
    if (focus.size < MOST_TERMS && !focus.has(word.toLowerCase())) focus.set(word.toLowerCase(), WEIGHT.word);
  }
  return focus;
}

const patterns = new WeakMap<Focus, RegExp>();

function patternOf(focus: Focus): RegExp {
  const terms = [...focus].sort(([a], [b]) => b.length - a.length);
  const alternatives = terms.map(([term]) => {
    const literal = term.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
    // ORD-12 is no part of ORD-123, and "the" none of "then".
    return /\d$/.test(term) || /^[a-z]{1,3}$/.test(term) ? `${literal}(?![a-z\\d])` : literal;
  });
  return new RegExp(`(?<![a-z\\d])(?:${alternatives.join("|")})`, "gi");
}

/** How well each of the choices answers the focus: a term counts for more, the fewer of them hold it. */
export function relevanceOf(choices: readonly Choice[], focus: Focus): number[] {
  if (focus.size === 0) return choices.map(() => 0);
  const pattern = patterns.get(focus) ?? patternOf(focus);
  patterns.set(focus, pattern);
  const holders = new Map<string, number>();
  const found = choices.map(({ clip }) => {
    const matches = clip.text.match(pattern);
    const terms = matches ? [...new Set(matches.map((term) => term.toLowerCase()))] : [];
    for (const term of terms) holders.set(term, (holders.get(term) ?? 0) + 1);
    return terms;
  });
  const common = Math.max(1, choices.length * COMMON_SHARE);
  const worth = (term: string): number => {
    const count = holders.get(term) ?? 1;
    return count > common ? 0 : (focus.get(term) ?? 0) / Math.sqrt(count);
  };
  return found.map((terms) => terms.reduce((sum, term) => sum + worth(term), 0));
}
