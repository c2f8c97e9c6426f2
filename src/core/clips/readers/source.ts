// Source files and other files that an agent may edit. A clip is a run of lines, exactly as they were shown.
import type { Clip, Reader } from "../clip.ts";
import { clipOfRuns, linesOf, runEnds, shareMatching } from "./lines.ts";

/** What tools put before a line: `   12→`, `12\t`, `12: ` or `12| `. */
export const LINE_NUMBER = /^ {0,8}\d{1,7}(→|\t|[:|] ?)/;
const CODE =
  /[;{}(),:]\s{0,2}$|^\s{0,80}(import|from|def|class|export|function|const|let|var|fn|func|return|if|for|#include|\/\/|\/?\*)\s/;
/** Files that nobody edits line by line, and that other readers serve better. */
const NOT_SOURCE = /\.(log|out|txt)$/i;
const MOST = { lines: 10, characters: 600 };
const LEAST_LINES = 3;

export function sourceClip(lines: readonly string[], numberGaps: boolean): Clip {
  const isBlank = (index: number): boolean => !lines[index]?.replace(LINE_NUMBER, "").trim();
  const ends = runEnds(lines, MOST, (index, length) => length >= LEAST_LINES && isBlank(index - 1) && !isBlank(index));
  const runs = ends.map((end) => ({ end, salience: 0 }));
  return clipOfRuns(lines, runs, numberGaps);
}

export const readSource: Reader = (text, { file, fromTop = false }) => {
  const lines = linesOf(text);
  if (lines.length < 2 || NOT_SOURCE.test(file ?? "")) return undefined;
  const hasNumbers = shareMatching(lines, LINE_NUMBER) >= 0.6 && shareMatching(lines, /^\d\d?:\d\d/) < 0.5;
  const isSource = hasNumbers || /\.\w+$/.test(file ?? "") || shareMatching(lines, CODE) >= 0.5;
  return isSource ? sourceClip(lines, fromTop && !hasNumbers) : undefined;
};
