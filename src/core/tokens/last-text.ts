import { detached } from "../../base/json/snapshot.ts";

/** The lengths of a text whose count is worth keeping, and of the ends in which a gap between words is looked for. */
const KEPT = { least: 4000, most: 200_000, end: 200 };
const GAP = /[a-z] /;

/**
 * A digest is counted as its quotes, then in its frame, and then in the message that holds it. So the middle of the last long
 * text is not counted again. It runs from a letter before a space to such a space, where a count may be split.
 */
export function knowingLast(count: (text: string) => number): (text: string) => number {
  let last = { text: "", tokens: 0 };

  function countBesideLast(text: string): number | undefined {
    const first = last.text.slice(0, KEPT.end).search(GAP);
    const final = last.text.slice(-KEPT.end).search(GAP);
    const middle = last.text.slice(first, last.text.length - KEPT.end + final + 2);
    // A search for all of it would take quadratic time in a text that repeats itself.
    const at = text.indexOf(middle.slice(0, KEPT.end));
    if (first < 0 || final < 0 || at < 0 || !text.startsWith(middle, at)) return undefined;
    const around = (whole: string, start: number): number =>
      count(whole.slice(0, start + 1)) + count(whole.slice(start + middle.length - 1));
    return last.tokens - around(last.text, first) + around(text, at);
  }

  return (text) => {
    if (text.length < KEPT.least || text.length > KEPT.most) return count(text);
    last = { tokens: countBesideLast(text) ?? count(text), text: detached(text) };
    return last.tokens;
  };
}
