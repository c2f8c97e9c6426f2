// What later calls have shown or changed of one file, and so which of its earlier lines may still be quoted.
import type { Clip } from "../clips/clip.ts";
import { clipOfRuns, type Run } from "../clips/readers/lines.ts";
import { LINE_NUMBER } from "../clips/readers/source.ts";
import { SCORE } from "./tuning.ts";

/** Shorter lines, such as a closing brace, are all over a file, and say nothing of which part this is. */
const LEAST_TELLING = 8;
/** A replaced text is recognised by this many lines in a row, since a single line may stand elsewhere too. */
const WINDOW = 3;
const MOST_PARTS = 50;
const REACHES = [
  { ahead: 12, back: 6 },
  { ahead: 48, back: 12 },
  { ahead: 108, back: 18 },
];

const isTelling = (line: string): boolean => line.length >= LEAST_TELLING;

const bareLines = new WeakMap<Clip, string[]>();

function bareLinesOf(run: Clip): string[] {
  let lines = bareLines.get(run);
  if (!lines) {
    lines = run.text.split("\n").map((line) => line.replace(LINE_NUMBER, "").trim());
    bareLines.set(run, lines);
  }
  return lines;
}

/** A clip that is never sent, so that its owner's gap counts it. */
const withheld = ({ text }: Clip): Clip => ({ text, salience: 0, isHeading: true });

/** A run, split round the lines that are gone. */
function splitRun(run: Clip, gone: readonly boolean[], salience: number): Clip {
  const runs: Run[] = gone.flatMap((isGone, i) => (isGone === gone[i + 1] ? [] : { end: i + 1, salience }));
  const split = clipOfRuns(run.text.split("\n"), runs);
  return {
    ...split,
    parts: (split.parts ?? []).map((part, i) => (gone[(runs[i]?.end ?? 0) - 1] ? withheld(part) : part)),
  };
}

/** From 1 for lines that touch an edit down to 0. An agent works down a file, so an edit reaches further ahead than back. */
function nearness(gone: readonly boolean[], start: number, end: number): number {
  const reached = REACHES.filter(({ ahead, back }) =>
    gone.slice(Math.max(0, start - ahead), end + back).includes(true),
  );
  return reached.length / REACHES.length;
}

export class FileState {
  /** A later call edits it. */
  isEdited = false;
  /** A later call gives all of it. */
  isKnown = false;
  readonly #shown = new Set<string>();
  /** The windows of lines that later edits replace, and each line that is in one. */
  readonly #windows = new Set<string>();
  readonly #linesInWindows = new Set<string>();
  /** What later edits replace of one line, and the lines with which longer ones start and end. */
  readonly #parts: string[] = [];
  readonly #ends: string[] = [];

  noteReplaced(text: string): void {
    const lines = text
      .trim()
      .split("\n")
      .map((line) => line.trim());
    // An edit may start or end in the middle of a line, so only its inner lines are sure to be whole.
    const ends = [lines[0] ?? "", lines.at(-1) ?? ""].filter(lines.length === 1 ? Boolean : isTelling);
    const list = lines.length <= WINDOW + 1 ? this.#parts : this.#ends;
    if (list.length < MOST_PARTS)
      list.push(...new Set(lines.length <= WINDOW + 1 ? [...ends, ...lines.filter(isTelling)] : ends));
    for (let i = 0; i + WINDOW <= lines.length; i++) {
      const window = lines.slice(i, i + WINDOW);
      if (window.some(isTelling)) this.#windows.add(window.join("\n"));
    }
    for (const line of lines) this.#linesInWindows.add(line);
  }

  #replacedAmong(lines: readonly string[]): boolean[] {
    const gone = lines.map((line) => this.#parts.some((part) => line.includes(part)));
    for (let i = 0; i + WINDOW <= lines.length; i++) {
      if (this.#linesInWindows.has(lines[i] ?? "") && this.#windows.has(lines.slice(i, i + WINDOW).join("\n")))
        gone.fill(true, i, i + WINDOW);
    }
    // Where a text is cut off, or an edit starts within a line, no window matches.
    const isAtEdge = (i: number): boolean =>
      gone[i - 1] === true || gone[i + 1] === true || i < WINDOW - 1 || i > lines.length - WINDOW;
    const isPartOfEdit = (line: string): boolean =>
      (isTelling(line) && this.#linesInWindows.has(line)) || this.#ends.some((end) => line.includes(end));
    return lines.map((line, i) => gone[i] === true || (isAtEdge(i) && isPartOfEdit(line)));
  }

  /** The runs of a text that no later call shows or replaces. The text then counts as shown, for the calls before it. */
  currentLines(root: Clip): Clip {
    const runs = root.parts ?? [];
    const lines = runs.flatMap(bareLinesOf);
    const allGone = this.isEdited ? this.#replacedAmong(lines) : [];
    let end = 0;
    const parts = runs.map((run): Clip => {
      const own = bareLinesOf(run);
      end += own.length;
      const gone = allGone.slice(end - own.length, end);
      const isNews = own.some((line, i) => isTelling(line) && !gone[i] && !this.#shown.has(line));
      if (!isNews && own.some(isTelling)) return withheld(run);
      const salience = SCORE.nearEdit * nearness(allGone, end - own.length, end);
      return gone.includes(true) ? splitRun(run, gone, salience) : salience > 0 ? { ...run, salience } : run;
    });
    for (const line of lines) if (isTelling(line)) this.#shown.add(line);
    return parts.every((part, i) => part === runs[i]) ? root : { ...root, parts };
  }
}
