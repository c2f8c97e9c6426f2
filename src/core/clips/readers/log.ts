// Logs, test output, and any other text made of lines. Failures stand out with their context, as do lines unlike the rest.
import type { Reader } from "../clip.ts";
import { soundsLikeFailure } from "../failure.ts";
import { clipOfRuns, linesOf, runEnds, shapeOf, tally } from "./lines.ts";

const MOST = { lines: 6, characters: 400 };
const CONTEXT = { before: 1, after: 2, trace: 10 };
const SALIENCE = { failure: 1, repeatedFailure: 0.25, rare: 0.7, uncommon: 0.3, noise: -0.02 };
/** A shape is routine if this many lines have it. */
const ROUTINE_LINES = 5;

/** Marks each failure's lines: the line before it, and after it the indented lines of its trace or else a few more. */
function markFailures(lines: readonly string[], shapes: readonly string[], salience: number[]): void {
  const seen = new Set<string>();
  for (const [index, line] of lines.entries()) {
    if (!soundsLikeFailure(line)) continue;
    const shape = shapes[index] ?? "";
    const worth = seen.has(shape) ? SALIENCE.repeatedFailure : SALIENCE.failure;
    let end = index + 1;
    while (end <= index + CONTEXT.trace && /^\s+\S/.test(lines[end]?.slice(0, 80) ?? "")) end++;
    const context = seen.has(shape) ? { before: 0, after: 0 } : CONTEXT;
    end = Math.min(lines.length, Math.max(end, index + 1 + context.after));
    for (let i = Math.max(0, index - context.before); i < end; i++) salience[i] = Math.max(salience[i] ?? 0, worth);
    seen.add(shape);
  }
}

export const readLog: Reader = (text) => {
  const lines = linesOf(text);
  if (lines.length < 2) return undefined;
  const shapes = lines.map(shapeOf);
  const counts = tally(shapes);
  const isRoutine = (shape: string): boolean => (counts.get(shape) ?? 0) >= ROUTINE_LINES;
  // A line can only be unlike the rest where the rest are alike.
  const hasRoutine = shapes.filter(isRoutine).length >= lines.length / 2;
  const salience = shapes.map((shape) => {
    if (!hasRoutine) return 0;
    if (isRoutine(shape) || !shape) return SALIENCE.noise;
    return counts.get(shape) === 1 ? SALIENCE.rare : SALIENCE.uncommon;
  });
  markFailures(lines, shapes, salience);

  // The first and the last line are often all that there is room for.
  const isEdge = (index: number): boolean => index === 1 || index === lines.length - 1;
  const ends = runEnds(lines, MOST, (index) => salience[index] !== salience[index - 1] || isEdge(index));
  return clipOfRuns(
    lines,
    ends.map((end) => ({ end, salience: salience[end - 1] ?? 0 })),
  );
};
