// Prose and Markdown. A clip is a sentence or an item of a list, under the heading that it follows.
import { type Clip, gapOf, joinedLines, type Reader } from "../clip.ts";
import { linesOf, shapeOf, shareMatching, tally } from "./lines.ts";
import { readPlain, runningText } from "./plain.ts";

/** A sentence ends before a capital or a line break. A short word with a full stop is taken for an abbreviation. */
const SENTENCE_END = /(?<!\b[A-Z][a-z]?|\d)[.!?]["'”’)]? +(?![a-z\s])|[。！？।]+[」”]?|\n+/g;
const ENDS_AS_PROSE = /[\p{L}\d)"”*`][.!?。！？।]["'”’)*]{0,2}\s{0,2}$|^#{1,6} |^\s{0,8}([-*•]|\d{1,3}\.) \S/u;
const HEADING = /^#{1,6} \S/;
const LONGEST_SENTENCE = 1200;
const SALIENCE = { rare: 0.6 };

/** Where each sentence ends. A block of code is one sentence, unless it is long. */
function sentenceEnds(text: string): number[] {
  const ends: number[] = [];
  let inCode = false;
  let scanned = 0;
  for (const { 0: mark, index } of text.matchAll(SENTENCE_END)) {
    const end = index + mark.length;
    if (/^ {0,3}```/.test(text.slice(scanned, scanned + 6))) inCode = !inCode;
    scanned = end;
    const isLong = mark.endsWith("\n") && end - (ends.at(-1) ?? 0) > LONGEST_SENTENCE / 2;
    if (!inCode || isLong) ends.push(end);
  }
  return ends.at(-1) === text.length ? ends : [...ends, text.length];
}

/** The sentences of a text, which join up to it exactly. Where most are alike, the others stand out. */
export function sentencesOf(text: string): Clip {
  const ends = sentenceEnds(text);
  const sentences = ends.map((end, i) => text.slice(ends[i - 1] ?? 0, end));
  const shapes = sentences.map(shapeOf);
  const counts = tally(shapes);
  const areAlike = counts.size < sentences.length / 4;
  const parts = sentences.map((sentence, i): Clip => {
    if (sentence.length > LONGEST_SENTENCE) return { ...readPlain(sentence), around: (body) => body };
    return { text: sentence, salience: areAlike && counts.get(shapes[i] ?? "") === 1 ? SALIENCE.rare : 0 };
  });
  return runningText(parts, ends, " ");
}

/** A clip for each section, whose sentences are only ever sent under its heading. */
export function sectionsOf(text: string): Clip {
  const sections: { heading: string; lines: string[] }[] = [{ heading: "", lines: [] }];
  let inCode = false;
  for (const line of linesOf(text)) {
    if (/^ {0,3}```/.test(line)) inCode = !inCode;
    if (!inCode && HEADING.test(line)) sections.push({ heading: line, lines: [] });
    else sections.at(-1)?.lines.push(line);
  }
  if (sections.length === 1) return sentencesOf(text);
  const parts = sections.flatMap(({ heading, lines }): Clip | Clip[] => {
    const body = lines.join("\n").trim();
    if (!body) return heading ? { text: heading, salience: 0 } : [];
    return {
      ...sentencesOf(body),
      text: heading,
      isHeading: !heading,
      around: (sent) => joinedLines(heading, sent.trim()),
    };
  });
  const gap = (first: number, end: number): string =>
    gapOf(end - first === 1 ? "1 section" : `${end - first} sections`);
  return { text: "", salience: 0, isHeading: true, parts, gap };
}

export const readProse: Reader = (text) => {
  const lines = linesOf(text);
  const isProse = lines.length === 1 ? /[.!?] |[。！？।]/.test(text) : shareMatching(lines, ENDS_AS_PROSE) >= 0.6;
  return isProse || text.length / lines.length > LONGEST_SENTENCE / 4 ? sectionsOf(text) : undefined;
};
