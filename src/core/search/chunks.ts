// Splits a text along its structure: at paragraphs or top-level code, then lines, then sentences.

export interface Span {
  start: number;
  end: number;
}

/** Each matches just before a place to split, coarsest first. */
const BREAKS = [
  /(?<=\n[ \t]{0,16}\n)(?=[^\s})\]])/,
  /(?<=\n[ \t]{0,16}\n)(?=[ \t]{0,64}\S)/,
  /(?<=\n)(?!\n)/,
  /(?<=[.!?] |[。！？])/,
];
/** About a word in any script. */
const UNIT = /[!-~\u00c0-\u06ff]{1,16}|\S{1,2}/gu;

export const wordCount = (text: string): number => text.match(UNIT)?.length ?? 0;

/** Blocks that join up to the text, each of at most `words` where the structure allows. */
function blocksOf(text: string, words: number, level = 0): string[] {
  const at = BREAKS[level];
  if (!at || text.length <= words || (text.length <= words * 32 && wordCount(text) <= words)) return [text];
  return text.split(at).flatMap((block) => blocksOf(block, words, level + 1));
}

/** Where each span starts. A block starts a new span unless it fits whole into the last, and a long one fills several. */
function startsOf(blocks: readonly string[], words: number): number[] {
  const starts: number[] = [];
  let offset = 0;
  let room = 0;
  for (const block of blocks) {
    const units = Array.from(block.matchAll(UNIT), ({ index }) => offset + index);
    if (units.length > room) room = 0;
    for (const start of units) {
      if (room === 0) {
        starts.push(start);
        room = words;
      }
      room--;
    }
    offset += block.length;
  }
  return starts;
}

/** Spans of at most about `words` words that together hold all the text but the space between them. */
export function spansOf(text: string, words: number): Span[] {
  const blocks = blocksOf(text, words);
  const fitsWhole = blocks.length === 1 && text.length <= words * 2;
  const starts = fitsWhole ? [0] : startsOf(blocks, words);
  return starts
    .map((start, i) => ({ start, end: start + text.slice(start, starts[i + 1]).trimEnd().length }))
    .filter(({ start, end }) => end > start);
}
