// The sizes of the pieces of entries that the content cache has no room for. Counting is nearly all the cost of reading an
// entry, and its outcome takes a few bytes, so this table serves far more text than could be kept.
import type { Fingerprint } from "../../base/json/fingerprint.ts";

/** At 14 bytes each. docs/reference.md states the bound. */
const SLOTS = 2 ** 20;
/** A piece is in one of this many slots in a row. */
const REACH = 16;
/** Times are kept in 16 bits. One that has wrapped round can only get an entry cached in vain. */
const TIMES = 2 ** 16;

interface Table {
  /** An entry's id plus the piece's position, or 0 in an empty slot. The entry's check chooses the slot. */
  keys: Float64Array;
  tokens: Uint32Array;
  usedAt: Uint16Array;
}

/** Made on first use: most processes never fill the content cache. */
let table: Table | undefined;

const firstSlotOf = (check: number, position: number): number => ((check >>> 0) + position) & (SLOTS - 1);

/** The slot that holds the key, else the first empty one, else -1. */
function slotOf({ keys }: Table, key: number, first: number): number {
  for (let slot = first; slot < first + REACH; slot++) if (keys[slot] === key || keys[slot] === 0) return slot;
  return -1;
}

/** `now` is a whole number on any clock that `pastSizes` is also given. */
export function keepSizes({ id, check }: Fingerprint, pieces: readonly { tokens: number }[], now: number): void {
  const length = SLOTS + REACH;
  table ??= { keys: new Float64Array(length), tokens: new Uint32Array(length), usedAt: new Uint16Array(length) };
  for (let position = 0; position < pieces.length; position++) {
    const tokens = pieces[position]?.tokens ?? 0;
    // A caller's tokenizer may return more than a slot can hold.
    if (tokens !== tokens >>> 0) return;
    const first = firstSlotOf(check, position);
    let slot = slotOf(table, id + position, first);
    // Giving up the oldest would lose every piece just before its turn, once conversations that take turns outgrow the table.
    if (slot < 0) slot = first + Math.floor(Math.random() * REACH);
    table.keys[slot] = id + position;
    table.tokens[slot] = tokens;
    table.usedAt[slot] = now;
  }
}

export interface PastSizes {
  /** Those of the last pieces may be missing. */
  sizes: number[];
  /** The time since they were kept. */
  age: number;
}

export function pastSizes({ id, check }: Fingerprint, now: number): PastSizes | undefined {
  let past: PastSizes | undefined;
  for (let position = 0; table; position++) {
    const slot = slotOf(table, id + position, firstSlotOf(check, position));
    if (slot < 0 || table.keys[slot] === 0) break;
    const tokens = table.tokens[slot] as number;
    if (past) past.sizes.push(tokens);
    else past = { sizes: [tokens], age: (now - (table.usedAt[slot] as number)) & (TIMES - 1) };
  }
  return past;
}
