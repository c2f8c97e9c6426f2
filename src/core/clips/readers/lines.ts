// What the readers of line-based text share.
import { type Clip, gapCounting, gapOf } from "../clip.ts";
import { readPlain } from "./plain.ts";

/** A longer line is minified code or data, and may be cut. */
const LONGEST_LINE = 2000;
const SAMPLED_LINES = 200;

/** A carriage return stays with its line, since an edit may have to quote it. */
export const linesOf = (text: string): string[] => (text.endsWith("\n") ? text.slice(0, -1) : text).split("\n");

/** At most `count` items from all over a list. The golden ratio spreads their places evenly, and in step with no cycle in it. */
export const sampleOf = (items: readonly string[], count: number): readonly string[] =>
  items.length <= count
    ? items
    : Array.from({ length: count }, (_, i) => items[Math.floor(((i * 0.618034) % 1) * items.length)] ?? "");

/** The share of the lines that match, in a sample. Blank lines do not count. */
export function shareMatching(lines: readonly string[], pattern: RegExp): number {
  const sample = sampleOf(lines, SAMPLED_LINES).filter((line) => line.trim());
  return sample.filter((line) => pattern.test(line.slice(0, LONGEST_LINE))).length / Math.max(1, sample.length);
}

/** Lines that differ only in their numbers, ids and paths have one shape. */
export function shapeOf(line: string): string {
  const words = line.slice(0, 160).trim().split(/\s+/, 12);
  return words.map((word) => (/[\d/]/.test(word) ? word.replace(/[\w./-]+/g, "0") : word)).join(" ");
}

export function tally<Key>(keys: Iterable<Key>): Map<Key, number> {
  const counts = new Map<Key, number>();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}

/** A run of lines, from the end of the run before it up to `end`. */
export interface Run {
  end: number;
  salience: number;
}

/** One clip with a part for each run. With the number of its `firstLine`, gaps give line numbers instead of counts. */
export function clipOfRuns(lines: readonly string[], runs: readonly Run[], firstLine?: number): Clip {
  const startOf = (run: number): number => runs[run - 1]?.end ?? 0;
  const parts = runs.map(({ end, salience }, i): Clip => {
    const text = lines.slice(startOf(i), end).join("\n");
    if (end - startOf(i) > 1 || text.length <= LONGEST_LINE) return { text, salience };
    // A long line says near its start what it is, so that part stands out for it.
    const { parts: pieces = [], ...line } = readPlain(text);
    return {
      ...line,
      parts: pieces.map((piece, p) => (p === 0 ? { ...piece, salience } : piece)),
      around: (body) => body,
    };
  });
  const gap = (first: number, end: number): string =>
    firstLine !== undefined
      ? gapOf(`lines ${firstLine + startOf(first)}-${firstLine + startOf(end) - 1}`)
      : gapCounting(startOf(end) - startOf(first), "line");
  return { text: "", salience: 0, isHeading: true, parts, gap };
}

/** Lines that stand round what a reader knows, such as a title or a count of rows. */
export function remarksClip(lines: readonly string[], salience: number): Clip {
  const ends = runEnds(lines, { lines: 6, characters: 400 }, () => false);
  return clipOfRuns(
    lines,
    ends.map((end, i) => ({ end, salience: i === 0 ? salience : 0 })),
  );
}

/** Splits lines into runs of bounded size, and also wherever `breaksBefore` says. It is given the run's length so far. */
export function runEnds(
  lines: readonly string[],
  most: { lines: number; characters: number },
  breaksBefore: (index: number, length: number) => boolean,
): number[] {
  const ends: number[] = [];
  let start = 0;
  let characters = 0;
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] as string;
    const length = index - start;
    const isFull = length >= most.lines || characters + line.length > most.characters;
    if (length > 0 && (isFull || breaksBefore(index, length))) {
      ends.push(index);
      start = index;
      characters = 0;
    }
    characters += line.length;
  }
  return [...ends, lines.length];
}
