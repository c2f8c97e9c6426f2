// What the model and the user have been working with, by how recently and how often they named it.
import { kindOf, namesOf } from "../clips/names.ts";
import { readingOf } from "../clips/read.ts";
import { choiceOf, choicesIn } from "../clips/selection.ts";
import type { Action, Event } from "./events.ts";
import { baseName } from "./invocation.ts";
import { outcomeOf } from "./outcome.ts";
import { FADING, RECORD } from "./tuning.ts";

/** Older mentions have faded to almost nothing. */
const MOST_EVENTS = 400;
/** Among more names than this, each one in a text counts for less. */
const CROWD = 10;
/** A longer result lists too many ids for any to stand out. */
const LONGEST_REFERRING = 2000;
const LONGEST_IN_VIEW = 20_000;

export const fading = (age: number): number => 1 / Math.sqrt(1 + age / FADING.entries);

export const crowding = (names: number): number => 1 / Math.sqrt(1 + names / CROWD);

const addTo = (sums: Map<string, number>, key: string, amount: number): void =>
  void sums.set(key, (sums.get(key) ?? 0) + amount);

export class WorkingSet {
  /** The heat of each name. */
  readonly names = new Map<string, number>();
  /** The heat of each file, by its base name. */
  readonly files = new Map<string, number>();
  /** The files that calls have read or edited, as they spelled them. */
  readonly paths = new Set<string>();
  /** The ids of the records that are still sent. */
  readonly inView = new Set<string>();
  readonly #uses = new Map<string, number>();

  constructor(events: readonly Event[], length: number) {
    for (const event of events.slice(-MOST_EVENTS)) {
      const recency = fading(length - event.index);
      const { file } = event.kind === "action" ? event.invocation : {};
      this.#noteMentions(event, recency, file === undefined);
      if (file && kindOf(file) === "path" && !/\s/.test(file)) this.paths.add(file);
      if (file) this.#useFile(file, recency, 1);
      else if (event.kind === "action") this.#noteResult(event, recency);
    }
  }

  /** A file is as hot as its latest use, and a little hotter for each use before that. */
  #useFile(path: string, recency: number, weight: number): void {
    const file = baseName(path);
    addTo(this.#uses, file, weight * recency);
    const heat = Math.min(1, weight) * recency * Math.sqrt(this.#uses.get(file) ?? 0);
    this.files.set(file, Math.max(heat, this.files.get(file) ?? 0));
  }

  #noteMentions(event: Event, recency: number, mayNameFiles: boolean): void {
    const names = namesOf(event.piece);
    const share = crowding(names.size);
    for (const [name, kind] of names) {
      if (kind !== "date" && kind !== "time") addTo(this.names, name, recency * share);
      if (kind === "path" && mayNameFiles) this.#useFile(name, recency, share / 2);
    }
  }

  #noteResult(action: Action, recency: number): void {
    const { piece, sent } = action.result ?? {};
    if (!piece) return;
    const names = piece.text.length <= LONGEST_REFERRING ? namesOf(piece) : new Map<string, string>();
    for (const [name, kind] of names)
      if (kind === "id") addTo(this.names, name, RECORD.referredTo * recency * crowding(names.size));
    const body = sent && piece.text.length <= LONGEST_IN_VIEW ? outcomeOf(action)?.body : undefined;
    const reading = body && readingOf(body, { terse: true });
    if (reading?.unit !== "record") return;
    const shown = typeof sent === "string" ? sent : piece.text;
    for (const { clip } of choicesIn(choiceOf(reading.root)))
      for (const id of clip.identity?.values ?? []) if (shown.includes(id)) this.inView.add(id);
  }
}
