// Source files and other files that an agent may edit. A clip is a run of lines, exactly as they were shown.
import type { Read, Reader } from "../clip.ts";
import { clipOfRuns, linesOf, type Run, runEnds, shareMatching } from "./lines.ts";
import { isOutput } from "./log.ts";

/** What tools put before a line: `   12→`, `12\t`, `12: ` or `12| `. */
const LINE_NUMBER = /^ {0,8}\d{1,7}(→|\t|[:|] ?)/;
const BLANK = new RegExp(`^(${LINE_NUMBER.source})?\\s*$`);
/** Only a tool's own numbers are padded or have an arrow. Any others may be data, such as the ids of rows. */
const SURELY_LINE_NUMBER = /^( {1,8}\d{1,7}\t| {0,8}\d{1,7}→)/;
const CODE =
  /[;{}(),:]\s{0,2}$|^\s{0,80}(import|from|def|class|export|function|const|let|var|fn|func|return|if|for|#include|\/\/|\/?\*)\s/;
/** Files that nobody edits line by line, and that other readers serve better. */
const NOT_SOURCE = /\.(log|out|txt)$/i;
const MOST = { lines: 10, characters: 600 };
const LEAST_LINES = 3;
const MOST_REMARKS = 4;

export function runsOf(lines: readonly string[]): Run[] {
  const isBlank = (index: number): boolean => BLANK.test(lines[index] ?? "");
  const ends = runEnds(lines, MOST, (index, length) => length >= LEAST_LINES && isBlank(index - 1) && !isBlank(index));
  return ends.map((end) => ({ end, salience: 0 }));
}

/**
 * A file's lines without a tool's numbers, if it numbered them one by one. They take a quarter of its tokens, and an
 * edit must quote the lines without them. The tool's own remarks round the file are left out.
 */
export function withoutNumbers(lines: readonly string[]): { lines: string[]; start: number } | undefined {
  const first = lines.slice(0, MOST_REMARKS + 1).findIndex((line) => LINE_NUMBER.test(line));
  if (first < 0) return undefined;
  const numbered = lines.slice(first, lines.findLastIndex((line) => LINE_NUMBER.test(line)) + 1);
  const start = Number.parseInt(numbered[0] ?? "", 10);
  const isInOrder = numbered.every((line, i) => LINE_NUMBER.test(line) && Number.parseInt(line, 10) === start + i);
  if (!isInOrder || lines.length - numbered.length > MOST_REMARKS) return undefined;
  return { lines: numbered.map((line) => line.replace(LINE_NUMBER, "")), start };
}

const read: Read = (text, { file, fromTop, terse }) => {
  const lines = linesOf(text);
  if (lines.length < 2 || NOT_SOURCE.test(file ?? "")) return undefined;
  const hasNumbers = shareMatching(lines, LINE_NUMBER) >= 0.6 && shareMatching(lines, /^\d\d?:\d\d/) < 0.5;
  if (hasNumbers) {
    const mayDropNumbers =
      terse && ((file && !/\.tsv$/i.test(file)) || shareMatching(lines, SURELY_LINE_NUMBER) >= 0.6);
    const bare = mayDropNumbers ? withoutNumbers(lines) : undefined;
    if (!bare) return clipOfRuns(lines, runsOf(lines));
    const text = `[lines ${bare.start}-${bare.start + bare.lines.length - 1}]`;
    return { ...clipOfRuns(bare.lines, runsOf(bare.lines), bare.start), text };
  }
  const isSource = /\.\w+$/.test(file ?? "") || (shareMatching(lines, CODE) >= 0.5 && !isOutput(lines));
  return isSource ? clipOfRuns(lines, runsOf(lines), fromTop ? 1 : undefined) : undefined;
};

export const source: Reader = { kind: "source", unit: "line", weight: "usual", chunks: "slices", read };
