import { LRUCache } from "lru-cache";
import { measure } from "../../base/json/measure.ts";
import { hashTape, matchesTape, type Tape, takeSnapshot } from "../../base/json/snapshot.ts";
import { LIMITS, limitExceeded } from "../../base/limits.ts";
import { forgetHistories, keepHistory, type Readings, takeHistory } from "./live-history.ts";

/** With the tokenizer's cache and the plans, this keeps Holdall under the bound in docs/reference.md. */
const MAX_BYTES = 144 * 2 ** 20;
const REFRESH_BYTES = MAX_BYTES / 8;
const RECORD_BYTES = 900;
/** Two bytes a character, for the copy and for text derived from it. */
const BYTES_PER_SIZE = 4;

/** The ends of a text nearly always tell it from others. */
const HASHED_ENDS = 48;

interface Remembered {
  id: number;
  value: unknown;
  scope: number;
  key: number;
  tape: Tape;
  size: number;
  /** What followed this last time. Trying it first spares hashing a history that has not changed. */
  next: Remembered | undefined;
  /** `bytesAdded` when the cache last heard that this is in use. */
  usedAt: number;
}

const bytesOf = ({ size }: Remembered): number => RECORD_BYTES + size * BYTES_PER_SIZE;

const cache = new LRUCache<number, Remembered>({
  maxSize: MAX_BYTES,
  sizeCalculation: bytesOf,
  // Another record's `next` may still point here.
  dispose: (record) => Object.assign(record, { value: undefined, tape: [], scope: 0, next: undefined }),
});
let lastId = 0;
let bytesAdded = 0;
let historiesSince = 0;

/** Made at its full length, since growing a long list copies it again. */
function sizedCopy<Item>(list: readonly Item[] = [], length: number): Item[] {
  return list.length < length ? list.concat(new Array<Item>(length - list.length)) : list.slice(0, length);
}

function holds(record: Remembered | undefined, scope: number, item: unknown): record is Remembered {
  return record !== undefined && record.scope === scope && matchesTape(item, record.tape);
}

/**
 * Reads each item once for each content and scope. Content is compared in full on every call, so an item
 * edited in place is read again, and one caller can never be handed what another's text produced.
 * `history` is the same object for as long as a caller passes the same items.
 */
export function readCached<T>(
  items: readonly unknown[],
  scope: number,
  placeOf: (index: number) => string,
  read: (copy: unknown, index: number) => T,
): Readings<T> & { history: object | undefined } {
  const history = takeHistory<T>(items, scope);
  const [values, ids] = [sizedCopy(history?.values, items.length), sizedCopy(history?.ids, items.length)];
  const watched = history?.watch.length ?? 0;
  const newSizes: number[] = [];
  let [size, measured] = [0, false];

  function lookUp(item: unknown, index: number): Remembered {
    const itemSize = measure(item, placeOf(index));
    const shared = takeSnapshot(item, false).tape;
    let hash = hashTape(shared, scope, HASHED_ENDS);
    let known = cache.get(hash);
    if (known && !holds(known, scope, item)) {
      // Texts that differ only in the middle would keep evicting each other.
      hash = hashTape(shared, scope + 2, Number.POSITIVE_INFINITY);
      known = cache.get(hash);
    }
    if (holds(known, scope, item)) return known;
    // Refuse an oversized input before the slow work of counting any of it.
    if (!measured)
      for (let i = index, total = size; i < items.length; i++) total = measure(items[i], placeOf(i), total);
    measured = true;
    const { copy, tape } = takeSnapshot(item);
    const value = read(copy, index);
    const record = { id: ++lastId, value, scope, key: hash, tape, size: itemSize, next: undefined, usedAt: bytesAdded };
    bytesAdded += bytesOf(record);
    // The cache would refuse it, and then nothing must lead to it.
    if (bytesOf(record) > MAX_BYTES) return { ...record, scope: 0 };
    cache.set(hash, record);
    return record;
  }

  let previous: Remembered | undefined;
  function readAt(index: number): number {
    const item = items[index];
    let record = previous?.next;
    if (!holds(record, scope, item)) {
      record = lookUp(item, index);
      if (previous?.scope === scope && record.scope === scope) previous.next = record;
    } else if (bytesAdded - record.usedAt > REFRESH_BYTES) {
      record.usedAt = bytesAdded;
      cache.get(record.key);
    }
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
  if (bytesAdded - historiesSince > REFRESH_BYTES) {
    historiesSince = bytesAdded;
    forgetHistories();
  } else keepHistory(items, scope, history, { values, ids }, newSizes);
  return { values, ids, history };
}

export function readOneCached<T>(item: unknown, scope: number, place: string, read: (copy: unknown) => T): T {
  return readCached([item], scope, () => place, read).values[0] as T;
}
