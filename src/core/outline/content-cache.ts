import { LRUCache } from "lru-cache";
import { type Fingerprint, fingerprintOf } from "../../base/json/fingerprint.ts";
import { measure } from "../../base/json/measure.ts";
import { matchesTape, type Tape, takeSnapshot } from "../../base/json/snapshot.ts";
import { LIMITS, limitExceeded } from "../../base/limits.ts";
import { forgetHistories, keepHistory, type Readings, takeHistory } from "./live-history.ts";
import { keepSizes, pastSizes } from "./past-sizes.ts";

const MB = 2 ** 20;
/** docs/reference.md states this bound, and its sum with those of the other caches. */
const MAX_BYTES = 64 * MB;
const REFRESH_BYTES = MAX_BYTES / 8;
const RECORD_BYTES = 900;
/** An entry with more pieces is not searched for the texts that they share with it. */
const MOST_PIECES_COMPARED = 16;
/** Before more than this is counted, the whole input is checked against the limit on size. */
const MOST_COUNTED_UNCHECKED = 50_000;

/** What an item is read as. The sizes of its pieces outlast it. */
interface Counted {
  tokens: number;
  pieces?: readonly { kind: string; text: string; tokens: number }[];
}

interface Remembered extends Fingerprint {
  value: Counted | undefined;
  /** 0 for a record that is not in the cache. */
  scope: number;
  tape: Tape;
  size: number;
  bytes: number;
  /** What followed this last time. Trying it first spares hashing a history that has not changed. */
  next: Remembered | undefined;
  /** `bytesMissed` when the cache last heard that this is in use. */
  refreshedAt: number;
  usedAt: number;
}

const NO_TAPE: Tape = [];

const cache = new LRUCache<number, Remembered>({
  maxSize: MAX_BYTES,
  sizeCalculation: ({ bytes }) => bytes,
  dispose: release,
});
/** By size, the record that was last looked up. It spares hashing the tools and the digest, which follow no other item. */
const lastOfSize = new Array<Remembered | undefined>(4096).fill(undefined);
let bytesRead = 0;
let bytesMissed = 0;
let historiesSince = 0;

/** Time passes as items are read, so the time between two uses of one says how large a cache would have kept it. */
const now = (): number => Math.floor(bytesRead / MB);

/** Small whole numbers are the quickest keys. Of two records that share one, the later replaces the earlier. */
const keyOf = ({ id }: Fingerprint): number => id & (2 ** 30 - 1);

function release(record: Remembered): void {
  if (record.value?.pieces) keepSizes(record, record.value.pieces, record.usedAt);
  // Another record's `next` may still point here.
  record.value = undefined;
  record.tape = NO_TAPE;
  record.scope = 0;
  record.next = undefined;
}

/** Two bytes a character, for the copy and for text derived from it. A call's arguments are also kept parsed. */
function bytesOf({ pieces = [] }: Counted, tape: Tape, size: number): number {
  let characters = size;
  for (const { kind, text } of pieces) {
    if (kind === "call") characters += text.length;
    if (pieces.length > MOST_PIECES_COMPARED || !tape.includes(text)) characters += text.length;
  }
  return RECORD_BYTES + 2 * characters;
}

/** Made at its full length, since growing a long list copies it again. */
function sizedCopy<Item>(list: readonly Item[] = [], length: number): Item[] {
  return list.length < length ? list.concat(new Array<Item>(length - list.length)) : list.slice(0, length);
}

function holds(record: Remembered | undefined, scope: number, item: unknown): record is Remembered {
  return record !== undefined && record.scope === scope && matchesTape(item, record.tape);
}

/**
 * Reads each item, unless the same content was read in the same scope and is still cached. Content is compared or hashed
 * in full on every call, so an item edited in place is read again, and one caller is never handed what another's text
 * produced. `read` is given the pieces' sizes where only those were kept. `history` is the same object for as long as a
 * caller passes the same items.
 */
export function readCached<T extends Counted>(
  items: readonly unknown[],
  scope: number,
  placeOf: (index: number) => string,
  read: (copy: unknown, index: number, sizes: readonly number[] | undefined) => T,
): Readings<T> & { history: object | undefined } {
  const history = takeHistory<T>(items, scope);
  const values = sizedCopy(history?.values, items.length);
  const ids = sizedCopy(history?.ids, items.length);
  const watched = history?.watch.length ?? 0;
  const newSizes: number[] = [];
  let size = 0;
  let counted = 0;

  /** Refuses an oversized input before the slow work of counting much of it. */
  function beforeCounting(index: number, itemSize: number): void {
    if (counted > MOST_COUNTED_UNCHECKED) return;
    counted += itemSize;
    if (counted > MOST_COUNTED_UNCHECKED)
      for (let i = index, total = size; i < items.length; i++) total = measure(items[i], placeOf(i), total);
  }

  function lookUp(item: unknown, index: number, isFirstOfRun: boolean): Remembered {
    const itemSize = measure(item, placeOf(index));
    const slot = itemSize % lastOfSize.length;
    const guess = isFirstOfRun ? lastOfSize[slot] : undefined;
    if (holds(guess, scope, item)) return guess;
    const fingerprint = fingerprintOf(item, scope);
    const known = cache.get(keyOf(fingerprint));
    const isKnown = known?.id === fingerprint.id && known.check === fingerprint.check;
    const record = isKnown ? known : readAnew(item, index, itemSize, fingerprint);
    if (record.scope === scope) lastOfSize[slot] = record;
    return record;
  }

  function readAnew(item: unknown, index: number, itemSize: number, fingerprint: Fingerprint): Remembered {
    const { id, check } = fingerprint;
    const usedAt = now();
    const past = pastSizes(fingerprint, usedAt);
    if (!past) beforeCounting(index, itemSize);
    // An item that comes round too seldom would be evicted before its next use, after evicting others before theirs.
    const isWorthKeeping = !past || past.age < MAX_BYTES / MB;
    const { copy, tape } = takeSnapshot(item, isWorthKeeping);
    const value = read(copy, index, past?.sizes);
    const bytes = bytesOf(value, tape, itemSize);
    const record = {
      id,
      check,
      value,
      scope,
      tape,
      size: itemSize,
      bytes,
      next: undefined,
      refreshedAt: bytesMissed,
      usedAt,
    };
    bytesMissed += bytes;
    if (isWorthKeeping && bytes <= MAX_BYTES) cache.set(keyOf(record), record);
    else {
      record.scope = 0;
      if (value.pieces) keepSizes(record, value.pieces, usedAt);
    }
    return record;
  }

  let previous: Remembered | undefined;
  function readAt(index: number): number {
    const item = items[index];
    let record = previous?.next;
    if (!holds(record, scope, item)) {
      record = lookUp(item, index, previous === undefined);
      if (previous?.scope === scope && record.scope === scope) previous.next = record;
    }
    if (bytesMissed - record.refreshedAt > REFRESH_BYTES) {
      record.refreshedAt = bytesMissed;
      cache.get(keyOf(record));
    }
    record.usedAt = now();
    bytesRead += record.bytes;
    values[index] = record.value as T;
    ids[index] = record.id;
    if (index >= watched) newSizes.push(record.size);
    previous = record;
    return record.size;
  }

  for (let index = 0; index < items.length; index++) {
    const isKnown = index < watched && history?.watch.isUnchanged(index, items[index]);
    if (isKnown) previous = undefined;
    size += isKnown ? (history?.sizes[index] ?? 0) : readAt(index);
    if (size > LIMITS.size) throw limitExceeded("size", placeOf(index));
  }
  // Live histories hold what the cache may have evicted, and do not tell it what is in use.
  if (bytesMissed - historiesSince > REFRESH_BYTES) {
    historiesSince = bytesMissed;
    forgetHistories();
  }
  // This call's history stays in any case. If it is too long for the cache, nothing else spares reading it on every call.
  keepHistory(items, scope, history, { values, ids }, newSizes);
  return { values, ids, history };
}

export function readOneCached<T extends Counted>(
  item: unknown,
  scope: number,
  place: string,
  read: (copy: unknown, sizes: readonly number[] | undefined) => T,
): T {
  return readCached(
    [item],
    scope,
    () => place,
    (copy, _, sizes) => read(copy, sizes),
  ).values[0] as T;
}
