import { randomUUID } from "node:crypto";
import { checkLimit, invalidOption } from "../../base/errors.ts";
import { checkFlag, checkName, checkText } from "../../base/option-checks.ts";
import { fingerprint } from "../log/identity.ts";
import type { Pin } from "../log/records.ts";
import { type ScopeName, scopeKey } from "../passages/scopes.ts";
import { NEVER } from "../passages/write-passages.ts";
import { decode, maskOf } from "../store/codec.ts";
import type { Store } from "../store/store.ts";
import { type Db, type RowOf, scopeRows } from "../store/tables.ts";

export interface Fact {
  id: string;
  text: string;
  /** Preferences come first in the profile. The union is open. */
  kind: "fact" | "preference";
  /** What the fact is about, such as "home city". A new value for a key supersedes the old one. */
  key?: string;
  /** It is in every request, and neither expires nor decays. */
  pinned: boolean;
  /** When it was last stated. */
  at: Date;
  expiresAt?: Date;
  /** When a newer value took its place. Only the history has such facts. */
  supersededAt?: Date;
  /** The message that it was extracted from. `session.recall({ ref })` returns it. */
  source?: { session: string; ref: string };
}

export interface SharedFact extends Omit<Fact, "source"> {
  author?: string;
  source?: string;
}

/** The stored JSON of a fact. */
export interface FactRecord {
  id: string;
  text: string;
  kind: Fact["kind"];
  key?: string | undefined;
  pinned: boolean;
  at: number;
  expiresAt?: number | undefined;
  supersededAt?: number | undefined;
  source?: Fact["source"] | string | undefined;
  /** The id of the fact that a person edited it into. */
  editedTo?: string | undefined;
  /** The ids of the facts that have taken its place. It is current again if all of them are withdrawn. */
  supersededBy?: string[] | undefined;
  /** Nothing but the messages that it was extracted from vouches for it. Format 1 did not record this. */
  onlyExtracted?: boolean | undefined;
  /** It is over because those messages were edited away. */
  withdrawn?: boolean | undefined;
  /** Who said it, in a chat that names people. */
  speaker?: string | undefined;
  /** Who wrote it, in a shared scope. */
  author?: string | undefined;
}

export interface Stored extends FactRecord {
  seq: number;
}

/** A fact before it is stored. What is left out is taken from a fact that it repeats or supersedes. */
export type Statement = Partial<Omit<FactRecord, "id">> &
  Pick<FactRecord, "text" | "at"> & {
    /** The hash of the entry that a model extracted it from. */
    extractedFrom?: string;
  };

/** Whom a scope's guards and removals are recorded for. No user's name holds a NUL. */
export const ownerOf = ({ kind, name }: ScopeName): string => (kind === "user" ? name : `\0${name}`);

export const newFactId = (): string => `fact-${randomUUID().slice(-10)}`;
export const FACT_ID = /fact-[\da-f]{10}/g;

/** Longer text belongs in a document. */
export const MOST_FACT_CHARACTERS = 4000;
const MOST_SOURCE_CHARACTERS = 2048;
export const RANK = { pinned: 0, preference: 1, fact: 2 } as const;

/** The same for texts that differ only in case, spacing or a closing full stop. */
export const sameTextHash = (text: string): string =>
  fingerprint(
    JSON.stringify(
      text
        .normalize("NFKC")
        .toLowerCase()
        .replace(/\s+/g, " ")
        .trim()
        .replace(/[.!。]$/, ""),
    ),
  );

/** Two authors' facts never merge, so that erasing one leaves the other's. */
export const statementHash = ({ text, author }: Pick<FactRecord, "text" | "author">): string =>
  author === undefined ? sameTextHash(text) : fingerprint(sameTextHash(text) + author);

/** The same for "Home city" and "home_city". */
export const keyHash = (key: string): string => sameTextHash(`key ${key.replace(/[_-]/g, " ")}`);

export function checkStatement(
  { text, kind, key, pinned, author, source }: Partial<Record<keyof Statement, unknown>>,
  place = "",
): void {
  checkText(`${place}text`, text);
  checkLimit(`${place}text`, text.length, MOST_FACT_CHARACTERS, "characters", "Add it as a document instead");
  if (kind !== undefined && kind !== "fact" && kind !== "preference")
    throw invalidOption(`${place}kind`, kind, '"fact" or "preference"');
  if (key !== undefined) checkName(`${place}key`, key);
  if (author !== undefined) checkName(`${place}author`, author);
  if (source !== undefined && (typeof source !== "string" || source.length > MOST_SOURCE_CHARACTERS))
    throw invalidOption(`${place}source`, source, `a string of at most ${MOST_SOURCE_CHARACTERS} characters`);
  checkFlag(`${place}pinned`, pinned);
}

export function factColumns(record: FactRecord): Omit<RowOf<"facts">, "scope" | "seq"> {
  const [text_hash, key_hash] = [statementHash(record), record.key === undefined ? null : keyHash(record.key)];
  return {
    slot: record.supersededAt === undefined ? (key_hash ?? text_hash) : null,
    text_hash,
    key_hash,
    rank: RANK[record.pinned ? "pinned" : record.kind],
    writer: record.author === undefined ? null : maskOf(record.author),
    at: record.at,
    expires: record.expiresAt ?? NEVER,
    record: JSON.stringify(record),
  };
}

export const factIn = ({ seq, record }: { seq: number; record: string }): Stored => ({
  ...decode<FactRecord>(record),
  seq,
});

/** A fact of either kind of scope, as callers get it. */
export type AnyFact = Omit<SharedFact, "source"> & Pick<FactRecord, "source">;

export function factOf(record: FactRecord): AnyFact {
  const { id, text, kind, key, pinned, at, expiresAt, supersededAt, author, source } = record;
  return {
    id,
    text,
    kind,
    ...(key !== undefined && { key }),
    pinned,
    at: new Date(at),
    ...(expiresAt !== undefined && { expiresAt: new Date(expiresAt) }),
    ...(supersededAt !== undefined && { supersededAt: new Date(supersededAt) }),
    ...(author !== undefined && { author }),
    ...(source && { source }),
  };
}

/** "Berlin" alone would say nothing. */
export const withKey = ({ key, text }: Pick<FactRecord, "key" | "text">): string => (key ? `${key}: ${text}` : text);

interface FactFilter {
  /** Superseded and expired facts too. */
  history?: boolean | undefined;
  ranks?: readonly number[];
  limit?: number;
}

/** Pinned facts, then preferences, then the rest; within each, the latest stated first. */
export async function readFacts(
  db: Db,
  name: ScopeName,
  { history = false, ranks, limit }: FactFilter = {},
): Promise<Stored[]> {
  let query = scopeRows(db, "facts", await scopeKey(db, name)).select(["seq", "record"]);
  if (!history) query = query.where("slot", "is not", null).where("expires", ">", Date.now());
  if (ranks) query = query.where("rank", "in", ranks);
  if (limit) query = query.limit(limit);
  const rows = await query.orderBy("rank").orderBy("at", "desc").orderBy("seq", "desc").execute();
  return rows.map(factIn);
}

/** They are read at every search, so only so many: docs/memory.md states this bound. */
const MOST_ENDED_READ = 1000;

/** The facts that were superseded, retracted or withdrawn, or had expired by a given time. The latest stored come first. */
export async function readEndedFacts(db: Db, name: ScopeName, expiredBy = 0): Promise<Stored[]> {
  const ended = scopeRows(db, "facts", await scopeKey(db, name))
    .select(["seq", "record"])
    .where((fact) => fact.or([fact("slot", "is", null), fact("expires", "<=", expiredBy)]));
  const rows = await ended.orderBy("seq", "desc").limit(MOST_ENDED_READ).execute();
  return rows.map(factIn);
}

/** A shared one says whose it is, since a pin otherwise reads as the application's own rule. */
export async function pinnedFacts(store: Store, scopes: readonly ScopeName[]): Promise<Pin[]> {
  const pins: Pin[] = [];
  for (const name of scopes)
    for (const fact of await store.read((db) => readFacts(db, name, { ranks: [RANK.pinned] }))) {
      const origin = JSON.stringify({ scope: name.name, author: fact.author, source: fact.source });
      pins.push({ id: fact.id, text: name.kind === "user" ? withKey(fact) : `${withKey(fact)} ${origin}` });
    }
  return pins;
}
