// Removes what later calls have superseded: a call made again, a record fetched again, lines since read or replaced.
import type { Clip, Reading } from "../clips/clip.ts";
import type { Action } from "./events.ts";
import { FileState } from "./file-state.ts";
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

/** Is shown a history's actions, newest first, and says what of each is still current. */
export class LatestState {
  readonly #calls = new Set<string>();
  readonly #records = new Set<string>();
  readonly #files = new Map<string, FileState>();

  #fileOf(path: string): FileState {
    let file = this.#files.get(path);
    if (!file) {
      file = new FileState();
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
    for (const text of replaced) file.noteReplaced(text);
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
        file && kind === "source" && isWhole ? file.currentLines(root) : root;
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
