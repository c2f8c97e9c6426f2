// Removes what later calls have superseded: a call made again, a record fetched again, lines since read or replaced.
import type { Clip, Reading } from "../clips/clip.ts";
import { clipOfRuns, type Run } from "../clips/readers/lines.ts";
import { LINE_NUMBER } from "../clips/readers/source.ts";
import type { Action } from "./events.ts";
import { type Invocation, invocationOf } from "./invocation.ts";
import { labelledClip, outcomeOfAction, readingOfPayload, readingOfResult } from "./lines.ts";

/** What is left to quote of an action. */
export interface Current {
  reading: Reading | undefined;
  result: Clip | undefined;
  payloads: Clip[];
  /** A later call edits its file. */
  isEditedLater: boolean;
}

interface FileState {
  /** Later calls show these lines. */
  shown: Set<string>;
  /** Later calls replace these lines, or these parts of a line. */
  replaced: Set<string>;
  replacedParts: string[];
  isEdited: boolean;
  /** A later call gives the whole file. */
  isKnown: boolean;
}

/** Shorter lines, such as a closing brace, are all over a file, and say nothing of which part this is. */
const LEAST_TELLING = 8;
const MOST_REPLACED_PARTS = 20;

const bare = (line: string): string => line.replace(LINE_NUMBER, "").trim();
const isTelling = (line: string): boolean => line.length >= LEAST_TELLING;

const bareLines = new WeakMap<Clip, string[]>();

function bareLinesOf(clip: Clip): string[] {
  let lines = bareLines.get(clip);
  if (!lines) {
    lines = clip.text.split("\n").map(bare);
    bareLines.set(clip, lines);
  }
  return lines;
}

/** A clip that is never sent, so that its owner's gap counts it. */
const withheld = (clip: Clip): Clip => ({ text: clip.text, salience: 0, isHeading: true });

/** The runs of a file's lines that no later call shows or replaces. A run is split round the lines that were replaced. */
function currentLines(root: Clip, file: FileState): Clip {
  const isReplaced = (line: string): boolean =>
    file.replaced.has(line) || file.replacedParts.some((part) => line.includes(part));
  const parts = (root.parts ?? []).map((run): Clip => {
    const lines = bareLinesOf(run);
    const telling = lines.filter(isTelling);
    if (telling.length > 0 && telling.every((line) => file.shown.has(line) || isReplaced(line))) return withheld(run);
    if (!file.isEdited || !lines.some(isReplaced)) return run;
    const gone = lines.map(isReplaced);
    // The short lines between two replaced ones went with them.
    const first = gone.indexOf(true);
    const last = gone.lastIndexOf(true);
    const isGone = (i: number): boolean => gone[i] === true || (i > first && i < last && !isTelling(lines[i] ?? ""));
    const runs: Run[] = lines.flatMap((_, i) =>
      i === lines.length - 1 || isGone(i) !== isGone(i + 1) ? { end: i + 1, salience: 0 } : [],
    );
    const split = clipOfRuns(run.text.split("\n"), runs);
    return {
      ...split,
      parts: (split.parts ?? []).map((part, i) => (isGone((runs[i]?.end ?? 0) - 1) ? withheld(part) : part)),
    };
  });
  for (const run of root.parts ?? []) for (const line of bareLinesOf(run)) if (isTelling(line)) file.shown.add(line);
  return parts.every((part, i) => part === root.parts?.[i]) ? root : { ...root, parts };
}

/** Is shown a history's actions, newest first, and says what of each is still current. */
export class LatestState {
  readonly #calls = new Set<string>();
  readonly #records = new Set<string>();
  readonly #files = new Map<string, FileState>();

  #fileOf(path: string): FileState {
    let file = this.#files.get(path);
    if (!file) {
      file = { shown: new Set(), replaced: new Set(), replacedParts: [], isEdited: false, isKnown: false };
      this.#files.set(path, file);
    }
    return file;
  }

  /** Whether a later result is the same record: it has the same id, in a record of the same fields or more. */
  #isFetchedAgain({ root: { identity, parts = [] } }: Reading): boolean {
    const key = identity && `${identity.key} ${identity.values} ${parts.length}`;
    const isAgain = key !== undefined && this.#records.has(key);
    if (key) this.#records.add(key);
    return isAgain;
  }

  #noteChange({ effect, replaced, origin }: Invocation, file: FileState, isWholeFile: boolean): void {
    file.isEdited ||= effect === "edits";
    file.isKnown ||= effect === "writes" || (origin.fromTop === true && isWholeFile);
    for (const text of replaced) {
      const lines = text.split("\n").map((line) => line.trim());
      for (const line of lines.filter(isTelling)) file.replaced.add(line);
      // An edit may start or end in the middle of a line.
      const ends = lines.length === 1 ? lines.filter(Boolean) : [lines[0] ?? "", lines.at(-1) ?? ""].filter(isTelling);
      if (file.replacedParts.length < MOST_REPLACED_PARTS || lines.length === 1) file.replacedParts.push(...ends);
    }
  }

  /** Without `reads`, it only notes what the action supersedes, which takes far less time. */
  currentOf(action: Action, reads: boolean): Current {
    const invocation = invocationOf(action.piece);
    const outcome = outcomeOfAction(action);
    const isTrusted = outcome !== undefined && !outcome.mayHaveFailed;
    const file = invocation.file === undefined ? undefined : this.#fileOf(invocation.file);
    const current: Current = {
      reading: undefined,
      result: undefined,
      payloads: [],
      isEditedLater: file?.isEdited === true,
    };
    const isSuperseded = this.#calls.has(invocation.key) || file?.isKnown;
    // What was shortened on arrival does not stand in for an earlier result.
    const isWhole = typeof action.result?.sent !== "string";
    if (isTrusted && isWhole) this.#calls.add(invocation.key);

    if (reads && !isSuperseded) {
      const linesOf = ({ kind, root }: Reading): Clip =>
        file && kind === "source" && isWhole ? currentLines(root, file) : root;
      const reading = readingOfResult(action);
      if (reading && !this.#isFetchedAgain(reading)) Object.assign(current, { reading, result: linesOf(reading) });
      if (isTrusted || !file)
        current.payloads = invocation.payloads.map((payload) =>
          labelledClip(payload.key, linesOf(readingOfPayload(payload, invocation))),
        );
    }
    if (file && isTrusted) this.#noteChange(invocation, file, isWhole && !outcome.isWhole);
    return current;
  }
}
