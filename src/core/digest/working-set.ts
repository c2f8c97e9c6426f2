// What the model and the user have been working with, by how recently and how often they named it.
import { namesOf } from "../clips/names.ts";
import { choiceOf, choicesIn } from "../clips/selection.ts";
import { readingOfResult } from "./lines.ts";
import type { Event } from "./events.ts";
import { invocationOf } from "./invocation.ts";
import { FADING, MENTION, RANK } from "./tuning.ts";

/** Older mentions have faded to almost nothing. */
const MOST_EVENTS = 600;
/** Among more names than this, each one in a text counts for less. */
const CROWD = 10;

export const fading = (age: number): number => (1 + age / FADING.entries) ** -FADING.power;

export const crowding = (names: number): number => 1 / Math.sqrt(1 + names / CROWD);

/** Tools and people spell one path in many ways, but its last part alike. */
export const baseName = (path: string): string =>
  path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);

export interface WorkingSet {
  /** The heat of each name. */
  names: Map<string, number>;
  /** The heat of each file, by its base name. */
  files: Map<string, number>;
  /** The ids of the records that are still sent. */
  inView: Set<string>;
}

export function workingSetOf(events: readonly Event[], length: number): WorkingSet {
  const set: WorkingSet = { names: new Map(), files: new Map(), inView: new Set() };
  const warm = (heats: Map<string, number>, key: string, heat: number): void =>
    void heats.set(key, (heats.get(key) ?? 0) + heat);
  for (const event of events.slice(-MOST_EVENTS)) {
    const recency = fading(length - event.index);
    const names = namesOf(event.piece);
    const weight = event.kind === "action" ? MENTION.call : event.by === "user" ? MENTION.user : MENTION.model;
    const { file, effect } = event.kind === "action" ? invocationOf(event.piece) : {};
    const heat = recency * crowding(names.size);
    for (const [name, kind] of names) {
      if (kind !== "date" && kind !== "time") warm(set.names, name, weight * heat);
      if (kind === "path" && !file) warm(set.files, baseName(name), heat);
    }
    const result = event.kind === "action" && !file ? event.result?.piece : undefined;
    if (result && result.text.length < 2000)
      for (const [name, kind] of namesOf(result))
        if (kind === "id") warm(set.names, name, RANK.crossed * recency * crowding(namesOf(result).size));
    const reading = event.kind === "action" && !file && event.result?.sent && event.result.piece.text.length < 20_000 ? readingOfResult(event) : undefined;
    if (reading) for (const { clip } of choicesIn(choiceOf(reading.root))) for (const id of clip.identity?.values ?? []) set.inView.add(id);
    if (file) warm(set.files, baseName(file), recency * (effect === "reads" ? 1 : RANK.edit));
  }
  return set;
}
