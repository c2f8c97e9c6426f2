// A hyphen at the end of a line may belong to the word ("follow-up") or only break it ("avail-able"). A broken word
// could not be searched for. No dictionary covers every language, so the document's own words decide.
import { type Box, LINE_END_HYPHEN } from "./pdf-boxes.ts";

const WORD = new RegExp(`[\\p{L}\\p{N}_/@${LINE_END_HYPHEN}-]+`, "gu");
/** Ids, paths and names of options are never mended. */
const BROKEN = new RegExp(`^(\\p{L}\\p{Ll}+)${LINE_END_HYPHEN}(\\p{Ll}{2,})$`, "u");

export function mendHyphens(boxes: readonly Box[]): void {
  const words = new Set(boxes.flatMap(({ text }) => text.toLowerCase().match(WORD) ?? []));
  const has = (word: string): boolean => words.has(word.toLowerCase());
  // Word processors and browsers break no words unless they are told to.
  const breaksWords = [...words].some((word) => BROKEN.test(word) && has(word.replace(LINE_END_HYPHEN, "")));

  function mended(word: string): string {
    const [, head, tail] = BROKEN.exec(word) ?? [];
    const hyphenated = word.replaceAll(LINE_END_HYPHEN, "-");
    if (!head || !tail || !breaksWords || has(hyphenated)) return hyphenated;
    return has(head + tail) || !(has(head) && has(tail)) ? head + tail : hyphenated;
  }
  for (const box of boxes) if (box.text.includes(LINE_END_HYPHEN)) box.text = box.text.replace(WORD, mended);
}
