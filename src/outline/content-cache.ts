import { LRUCache } from "lru-cache";
import { measure } from "../json/measure.ts";
import { matchesTape, type Tape, takeSnapshot } from "../json/snapshot.ts";
import { LIMITS, limitExceeded } from "../limits.ts";

/** With the tokenizer's cache and the plans, this keeps Holdall under the bound in docs/reference.md. */
const MAX_BYTES = 144 * 2 ** 20;
const RECORD_BYTES = 900;
/** Two bytes a character, for the copy and for text derived from it. */
const BYTES_PER_SIZE = 4;

export interface Reading<T> {
  /** Equal ids mean equal content. Ids are never used twice. */
  id: number;
  value: T;
}

interface Remembered<T> extends Reading<T> {
  scope: number;
  key: number;
  tape: Tape;
  size: number;
  /** The key of what followed this last time. Trying it first spares hashing a history that has not changed. */
  next: number;
}

const cache = new LRUCache<number, Remembered<unknown>>({
  maxSize: MAX_BYTES,
  sizeCalculation: ({ size }) => RECORD_BYTES + size * BYTES_PER_SIZE,
});
let lastId = 0;

function find<T>(key: number, scope: number, item: unknown): Remembered<T> | undefined {
  const record = cache.get(key);
  return record?.scope === scope && matchesTape(item, record.tape) ? (record as Remembered<T>) : undefined;
}

/**
 * Reads each item once for each content and scope. Content is compared in full on every call, so an item
 * edited in place is read again, and one caller can never be handed what another's text produced.
 */
export function readCached<T>(
  items: readonly unknown[],
  scope: number,
  placeOf: (index: number) => string,
  read: (copy: unknown, index: number) => T,
): Reading<T>[] {
  const readings: Remembered<T>[] = [];
  let [size, measured] = [0, false];
  let previous: Remembered<T> | undefined;

  for (let index = 0; index < items.length; index++) {
    const item = items[index];
    let record = previous && find<T>(previous.next, scope, item);
    if (!record) {
      const itemSize = measure(item, placeOf(index));
      const { copy, tape, hash } = takeSnapshot(item, scope);
      record = find<T>(hash, scope, item);
      if (!record) {
        // Refuse an oversized input before the slow work of counting any of it.
        if (!measured)
          for (let i = index, total = size; i < items.length; i++) total = measure(items[i], placeOf(i), total);
        measured = true;
        record = { id: ++lastId, value: read(copy, index), scope, key: hash, tape, size: itemSize, next: 0 };
        cache.set(hash, record);
      }
      if (previous) previous.next = record.key;
    }
    size += record.size;
    if (size > LIMITS.size) throw limitExceeded("size", placeOf(index));
    readings.push(record);
    previous = record;
  }
  return readings;
}
