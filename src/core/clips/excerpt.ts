// Shortens one text to the clips that matter most.
import type { Tokenizer } from "../tokens/counter.ts";
import type { Reading } from "./clip.ts";
import { type Focus, relevanceOf } from "./focus.ts";
import { bestFirst, type Choice, choiceOf, choicesIn, Selection, written } from "./selection.ts";

/** A text's two ends say what it is and how it ended. The room that is left is filled from them, the head faster. */
const ENDS = { first: 1.1, last: 0.9, fill: 0.05, tailPace: 1.5 };
const WELL_FILLED = 0.85;

/** The clips under `root`, best first: what stands out or was asked about, and then head and tail. */
export function ranked(root: Choice, focus: Focus): Choice[] {
  const choices = choicesIn(root);
  const relevance = relevanceOf(choices, focus);
  for (const [i, choice] of choices.entries()) {
    const fromEnd = choices.length - 1 - i;
    const fill = ENDS.fill / (1 + Math.min(i, fromEnd * ENDS.tailPace));
    const place = i === 0 ? ENDS.first : fromEnd === 0 ? ENDS.last : fill;
    choice.score = choice.clip.salience + (relevance[i] ?? 0) + place;
  }
  return bestFirst(choices);
}

/** The best clips in at most `tokens`, in their own order and with their gaps. It is empty if not one clip fits. */
export function excerptOf({ root }: Reading, tokens: number, focus: Focus, count: Tokenizer): string {
  const top = choiceOf(root);
  const selection = new Selection(count);
  const choices = ranked(top, focus);
  const write = (): string => written(top).toWellFormed();
  selection.fill(choices, tokens);
  const first = selection.fit(write, tokens);
  // The estimates lean high where clips are small or nested, so what they left over is offered once more.
  const estimate = selection.tokens;
  if (first.text && first.tokens < tokens * WELL_FILLED) selection.fill(choices, tokens - first.tokens);
  return selection.tokens === estimate ? first.text : selection.fit(write, tokens).text;
}

/** The text in the reader's own spelling, with nothing left out. */
export function wholeOf({ root }: Reading): string {
  const takeAll = (choice: Choice): Choice =>
    choice.clip.whole
      ? { ...choice, taken: true, clip: { text: choice.clip.whole(), salience: 0 }, parts: [] }
      : { ...choice, taken: true, parts: choice.parts.map(takeAll) };
  return written(takeAll(choiceOf(root))).toWellFormed();
}
