import { wallClock } from "../../base/text/day.ts";
import type { Candidate } from "../../core/search/select.ts";
import { createTermHasher } from "../../core/search/terms.ts";
import { type RowOf, whereIn } from "../store/tables.ts";
import { createBreather } from "../waiting.ts";
import type { LockedScope } from "./scopes.ts";

/** The stored values of `passages.kind`. */
export const KIND = { fact: 0, pinnedFact: 1, said: 2, longAnswer: 3, document: 4 } as const;
export const FACT_KINDS: number[] = [KIND.fact, KIND.pinnedFact];
export const SPOKEN_KINDS: number[] = [KIND.said, KIND.longAnswer];

/** Stands for "never" in a column of times. */
export const NEVER = Number.MAX_SAFE_INTEGER;

/** The stored JSON of a passage. */
export interface PassageRecord {
  id: string;
  text: string;
  source: string;
  /** Searched and embedded with the text: a fact's key, or a document's name and headings. */
  context?: string | undefined;
  /** Of a fact in a shared scope. */
  author?: string | undefined;
  /** For what was said: the entry's hash, ref and position. */
  said?: { hash: string; ref: string; position: number } | undefined;
}

export interface Found extends Candidate {
  record: PassageRecord;
  origin: number;
}

export interface NewPassage extends Pick<PassageRow, "kind" | "origin" | "place" | "at"> {
  expires?: number | undefined;
  record: PassageRecord;
}

export type PassageRow = Omit<RowOf<"passages">, "scope" | "seq">;

const DAY = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", day: "numeric", month: "long", year: "numeric" });

export const embeddedText = ({ context, text }: PassageRecord): string =>
  (context ? `${context}\n${text}` : text).toWellFormed();

/** The slow part of a write, to be done before its transaction. What was said is also found by its date. */
export async function passageRows(passages: readonly NewPassage[], timeZone = "UTC"): Promise<PassageRow[]> {
  const [termsOf, breathe] = [createTermHasher(), createBreather()];
  const days = new Map<number, string>();
  const rows: PassageRow[] = [];
  for (const { expires = NEVER, record, ...passage } of passages) {
    const { kind, at } = passage;
    if (kind !== KIND.document && !days.has(at)) days.set(at, DAY.format(wallClock(at, timeZone)));
    const terms = termsOf(`${embeddedText(record)}\n${days.get(at) ?? ""}`);
    rows.push({ ...passage, expires, terms: Buffer.from(terms.buffer), record: JSON.stringify(record) });
    await breathe();
  }
  return rows;
}

/** The terms of a fact or a message, without the day, month and year that end them. */
export const wordsOnly = ({ terms }: { terms: Uint32Array }): Uint32Array => terms.subarray(0, -3);

export async function deletePassages(scope: LockedScope, by: "seq" | "origin", keys: number[], kinds: number[]) {
  await whereIn(scope.delete("passages").where("kind", "in", kinds), by, keys);
  if (keys.length > 0) await scope.markChanged();
}
