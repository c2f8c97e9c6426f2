// Splits a text along its structure: at headings, then paragraphs or top-level code, then lines, then sentences.

export interface Span {
  start: number;
  end: number;
  /** The Markdown headings that it stands under. */
  headings: string;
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
const HEADING_OR_FENCE = /^(?: {0,3}(`{3,}|~{3,})|(#{1,6})[ \t]+(.{1,200}))/gm;

const unitsIn = (text: string): string[] => text.match(UNIT) ?? [];

/** Blocks that join up to the text, each of at most `words` where the structure allows. */
function blocksOf(text: string, words: number, level = 0): string[] {
  const at = BREAKS[level];
  if (!at || text.length <= words || (text.length <= words * 32 && unitsIn(text).length <= words)) return [text];
  return text.split(at).flatMap((block) => blocksOf(block, words, level + 1));
}

function sectionsOf(markdown: string): Span[] {
  const sections: Span[] = [{ start: 0, end: markdown.length, headings: "" }];
  let path: string[] = [];
  let fence: string | undefined;
  let bodyStart = 0;
  for (const { 0: line, 1: marks, 2: hashes = "", 3: title = "", index } of markdown.matchAll(HEADING_OR_FENCE)) {
    if (marks) fence = fence === undefined ? marks : marks.startsWith(fence) ? undefined : fence;
    if (marks || fence) continue;
    path = Object.assign(path.slice(0, hashes.length - 1), { [hashes.length - 1]: title });
    const [last, headings] = [sections.at(-1) as Span, path.filter(Boolean).join(" > ")];
    // A heading with nothing under it stays with the next.
    if (markdown.slice(bodyStart, index).trim()) sections.push({ start: index, end: last.end, headings });
    if (last === sections.at(-1)) last.headings = headings;
    else last.end = index;
    bodyStart = index + line.length;
  }
  return sections;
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
export function spansOf(text: string, words: number, isMarkdown: boolean): Span[] {
  return (isMarkdown ? sectionsOf(text) : [{ start: 0, end: text.length, headings: "" }]).flatMap(
    ({ start, end, headings }) => {
      const section = text.slice(start, end);
      const blocks = blocksOf(section, words);
      const fitsWhole = blocks.length === 1 && section.length <= words * 2;
      const starts = fitsWhole ? [0] : startsOf(blocks, words);
      return starts
        .map((from, i) => ({
          start: start + from,
          end: start + from + section.slice(from, starts[i + 1]).trimEnd().length,
          headings,
        }))
        .filter((span) => span.end > span.start);
    },
  );
}
