// Unified diffs, and the patches of Codex. A clip is a run of a hunk's lines, under the hunk's and the file's headers.
import { counted } from "../../../base/text/grouped.ts";
import { type Clip, gapCounting, gapOf, type Reader } from "../clip.ts";
import { clipOfRuns, linesOf, runEnds } from "./lines.ts";

const IS_DIFF = /^(@@ -\d[\d,]* \+\d[\d,]* @@|\*\*\* (Update|Add) File: )/m;
const FILE_START = /^(diff |\*\*\* (Update|Add|Delete) File: )/;
const FILE_HEADER =
  /^(index |--- |\+\+\+ |(new|deleted) file |(old|new) mode |similarity |rename |Binary |\*\*\* Move)/;
/** A change to one of these follows from the others. */
const GENERATED = /(lock\.json|\.lock|lock\.yaml|\.sum|\.snap|\.min\.\w+|\.map)\b/;
const MOST = { lines: 16, characters: 900 };
/** Every file is named before any shows its second hunk. */
const SALIENCE = { file: 0.5, firstRun: 0.2, change: 0.1, generated: -0.1 };

function splitBefore(lines: readonly string[], starts: (line: string, index: number) => boolean): string[][] {
  const groups: string[][] = [];
  for (const [index, line] of lines.entries()) {
    if (index === 0 || starts(line, index)) groups.push([]);
    groups.at(-1)?.push(line);
  }
  return groups;
}

function hunkClip(hunk: readonly string[], salienceOf: (lines: readonly string[], run: number) => number): Clip {
  const header = hunk[0]?.startsWith("@@") && hunk.length > 1 ? hunk[0] : "";
  const lines = header ? hunk.slice(1) : hunk;
  const ends = runEnds(lines, MOST, () => false);
  const runs = ends.map((end, i) => ({ end, salience: salienceOf(lines.slice(ends[i - 1] ?? 0, end), i) }));
  return { ...clipOfRuns(lines, runs), text: header };
}

function fileClip(lines: readonly string[]): Clip {
  const bodyStart = lines.findIndex((line, i) => !FILE_HEADER.test(line) && !(i === 0 && FILE_START.test(line)));
  const header = lines.slice(0, bodyStart < 0 ? undefined : bodyStart).join("\n");
  const isGenerated = GENERATED.test(header);
  const hunks = bodyStart < 0 ? [] : splitBefore(lines.slice(bodyStart), (line) => line.startsWith("@@"));
  const parts = hunks.map((hunk, h) =>
    hunkClip(hunk, (run, r) => {
      if (isGenerated) return SALIENCE.generated;
      return h + r === 0 ? SALIENCE.firstRun : SALIENCE.change * Number(run.some((line) => /^[+-]/.test(line)));
    }),
  );
  const gap = (first: number, end: number): string =>
    gapCounting(
      hunks.slice(first, end).reduce((sum, hunk) => sum + hunk.length, 0),
      "line",
    );
  return { text: header, salience: SALIENCE.file, isHeading: !header, parts, gap };
}

export const readDiff: Reader = (text, { file }) => {
  if (!IS_DIFF.test(text.slice(0, 4000)) || (file && !/\.(diff|patch)$/.test(file))) return undefined;
  const lines = linesOf(text);
  // Without git's own line, a file starts at its two names.
  const hasStarts = lines.some((line) => FILE_START.test(line));
  const files = splitBefore(lines, (line, index) =>
    hasStarts ? FILE_START.test(line) : line.startsWith("--- ") && lines[index + 1]?.startsWith("+++ ") === true,
  );
  const gap = (first: number, end: number): string => gapOf(`the changes to ${counted(end - first, "file")}`);
  return { text: "", salience: 0, isHeading: true, parts: files.map(fileClip), gap };
};
