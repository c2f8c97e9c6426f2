// Reads a session's entries from the store: as pieces, or as its history.

import { LRUCache } from "lru-cache";
import type { JsonObject } from "../../base/json/object.ts";
import { type Reading, readPieces, wireOf, withoutCacheMarkers } from "../../core/formats/index.ts";
import { checkLetters, positionOf, refOf } from "../../core/outline/marks.ts";
import { Pairing } from "../../core/outline/pairing.ts";
import { identityOf } from "../../core/outline/request.ts";
import { cacheBytes } from "../cache-bytes.ts";
import { damaged, decode, storedEntry } from "../store/codec.ts";
import { unguardedCall } from "../store/guarded-form.ts";
import { batches, type Db, type RowOf, sessionRows } from "../store/tables.ts";
import { STANDING } from "./branches.ts";
import { rememberHash } from "./identity.ts";
import { branchTo, type Link, type Log, type SessionName } from "./log.ts";
import { Moved } from "./logs.ts";
import type { CallRecord } from "./records.ts";
import { sessionRow, withDescendants } from "./sessions.ts";

export type EntryRow = RowOf<"entries">;

export interface LoggedPieces extends Reading, Pick<EntryRow, "seq" | "hash" | "position" | "at"> {
  ref: string;
}

export interface LoggedEntry extends LoggedPieces {
  entry: JsonObject;
}

/** A logged entry, in the form that it was stored in or in another. */
export function readingOf(
  format: string | null | undefined,
  { seq, hash, position, at }: Omit<LoggedPieces, keyof Reading | "ref">,
  entry: JsonObject,
): LoggedEntry {
  const { role, pieces } = readPieces(wireOf(format), entry);
  // A medium is only ever named, and its data may be large.
  for (const piece of pieces) if (piece.media) piece.media = { kind: piece.media.kind };
  return { seq, hash, position, at, entry, role, pieces, ref: refOf(position, checkLetters(role, pieces)) };
}

/** The rows of links that are in the order of the log, read a page at a time. */
export async function* rowsAt(log: Log, links: readonly Link[]): AsyncGenerator<EntryRow> {
  for (const seqs of batches(links.map(({ seq }) => seq))) {
    const [first = 0, last = 0] = [seqs[0], seqs.at(-1)];
    const rows = await log.store.read((db) =>
      sessionRows(db, "entries", log.key)
        .selectAll()
        .where((row) => (last - first < seqs.length ? row.between("seq", first, last) : row("seq", "in", seqs)))
        .orderBy("seq")
        .execute(),
    );
    if (rows.length < seqs.length) throw new Moved(log.name);
    yield* rows;
  }
}

export const rowsAfter = (db: Db, session: number, after: number, limit: number): Promise<EntryRow[]> =>
  sessionRows(db, "entries", session).selectAll().where("seq", ">", after).orderBy("seq").limit(limit).execute();

export async function readEntries(log: Log, links: readonly Link[]): Promise<LoggedEntry[]> {
  const entries: LoggedEntry[] = [];
  for await (const row of rowsAt(log, links)) entries.push(readingOf(log.format, row, storedEntry(row)));
  return entries;
}

/** The entries with this ref, on any branch of a session or of its descendants. */
export async function familyEntriesAt(db: Db, name: SessionName, ref: string): Promise<LoggedEntry[]> {
  const entries: LoggedEntry[] = [];
  for (const { key, format } of await withDescendants(db, name)) {
    // Naming every standing lets the index of branches serve.
    const rows = sessionRows(db, "entries", key).selectAll().where("abandoned", "in", Object.values(STANDING));
    for (const row of await rows.where("position", "=", positionOf(ref) ?? -1).execute())
      entries.push(readingOf(format, row, storedEntry(row)));
  }
  return entries.filter((entry) => entry.ref === ref);
}

/** How many entries are read at a time in a search for the start of a turn. */
export const STRIDE = 32;

/** The branch up to `last`, from its latest entry that `isStart`, or else from its first. */
export async function readBackTo(
  log: Log,
  last: Link,
  isStart: (entry: LoggedEntry) => boolean,
): Promise<LoggedEntry[]> {
  const links = branchTo(last, last.length - STRIDE);
  const entries = await readEntries(log, links);
  const start = entries.findLastIndex(isStart);
  const before = links[0]?.parent;
  if (start >= 0 || !before) return entries.slice(Math.max(0, start));
  return [...(await readBackTo(log, before, isStart)), ...entries];
}

export interface WholeLog {
  /** In the order of the log, on every branch. */
  entries: LoggedPieces[];
  pairing: Pairing;
}

/** docs/reference.md states this bound. */
const MAX_BYTES = cacheBytes(32);
const PIECE_BYTES = 400;

/** A session that was deleted or restored from a backup gets a new `Log`, and so is read afresh. */
const cache = new LRUCache<number, WholeLog & { bytes: number }>({
  maxSize: MAX_BYTES,
  sizeCalculation: ({ bytes }) => bytes,
});

/** The pieces of all that a session ever logged. A log only grows, so only what is new since the last time is read. */
export async function readLog(log: Log): Promise<WholeLog> {
  const key = identityOf(log);
  const read = cache.get(key) ?? { entries: [], pairing: new Pairing(), bytes: PIECE_BYTES };
  // The cache takes an item's size only when it is added.
  cache.delete(key);
  for await (const row of rowsAt(log, log.linksAfter(read.entries.at(-1)?.seq ?? 0))) {
    const { entry: _, ...logged } = readingOf(log.format, row, storedEntry(row));
    read.entries.push(logged);
    read.bytes += logged.pieces.reduce((sum, { text }) => sum + PIECE_BYTES + 2 * text.length, PIECE_BYTES);
  }
  read.pairing.extend(read.entries);
  cache.set(key, read);
  return read;
}

const BATCH = 500;

export interface HistoryOptions {
  /** The most entries to return. They are the newest, in the order of the conversation. */
  limit?: number | undefined;
  /** Only entries before this index in the whole history. Default: its length, which `info` gives as `entries`. */
  before?: number | undefined;
}

/** Whether the caller has since moved a cache marker on from a position. Left in, markers would pile up past the limit. */
async function movedOnFrom(db: Db, session: number): Promise<(position: number) => boolean> {
  const lastCall = await db
    .selectFrom("calls")
    .innerJoin("entries", (join) => join.onRef("entries.seq", "=", "calls.entry").on("entries.session", "=", session))
    .select(["entries.position", "calls.record"])
    .where("calls.session", "=", session)
    .where("entries.abandoned", "=", 0)
    .orderBy("calls.seq", "desc")
    .limit(1)
    .executeTakeFirst();
  if (!lastCall) return () => false;
  const marked = new Set(decode<CallRecord>(unguardedCall(lastCall.record)).marked);
  return (position) => position <= lastCall.position && !marked.has(position);
}

/**
 * The branch in use, or a page of it. It is read by an index, without the log, whose cost grows with the session.
 * `db` must show one moment of the store.
 */
export async function readHistory(db: Db, name: SessionName, options: HistoryOptions = {}): Promise<JsonObject[]> {
  const session = await sessionRow(db, name);
  if (!session) return [];
  const end = Math.min(options.before ?? session.length, session.length);
  const start = Math.max(0, end - (options.limit ?? end));
  const entries: JsonObject[] = [];
  let isMovedOn: ((position: number) => boolean) | undefined;
  const branch = sessionRows(db, "entries", session.key)
    .select(["hash", "body", "checksum"])
    .where("abandoned", "=", 0);
  for (let from = start; from < end; from += BATCH) {
    const to = Math.min(from + BATCH, end);
    const rows = await branch.where("position", ">=", from).where("position", "<", to).orderBy("position").execute();
    if (rows.length !== to - from) throw damaged();
    for (const row of rows) {
      const stored = storedEntry(row);
      const bare = withoutCacheMarkers(stored);
      if (bare !== stored) isMovedOn ??= await movedOnFrom(db, session.key);
      const entry = isMovedOn?.(start + entries.length) ? bare : stored;
      rememberHash(entry, row.hash);
      entries.push(entry);
    }
  }
  return entries;
}
