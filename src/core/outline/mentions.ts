// Which calls have to do with each id and file, so that what is named again is found without a search of the history.
import type { Outline } from "./outline.ts";
import type { Pairing } from "./pairing.ts";

/** A word with a digit in it, or a quoted code in capitals. It finds more than ids, and does so far faster. */
const ID_LIKE = /(?<![\w-])[A-Za-z_-]{0,40}\d[\w-]{0,80}|(?<=")[A-Z]{5,10}(?=")/g;
const FILE_NAME = /(?<![\w.-])[\w.-]{1,100}\.[A-Za-z]\w{0,7}\b/g;
const LEAST_ID = 4;
const MOST_SEARCHED = { call: 2000, result: 2_000_000 };

const keysOfPiece = new WeakMap<object, string[]>();

/** An id's key is its first run of letters, digits and dashes with a digit in it. A path's is its last part. */
export const keyOfName = (name: string, isPath: boolean): string =>
  (isPath ? name.match(FILE_NAME)?.at(-1) : name.match(ID_LIKE)?.find(({ length }) => length >= LEAST_ID)) ?? name;

function keysOf(piece: Outline["pieces"][number]): string[] {
  let keys = keysOfPiece.get(piece);
  if (!keys) {
    const text = piece.text.slice(0, piece.kind === "call" ? MOST_SEARCHED.call : MOST_SEARCHED.result);
    const ids = (text.match(ID_LIKE) ?? []).filter(({ length }) => length >= LEAST_ID);
    keys = [...new Set([...ids, ...(piece.kind === "call" ? (text.match(FILE_NAME) ?? []) : [])])];
    keysOfPiece.set(piece, keys);
  }
  return keys;
}

/** It only looks back, so it can be extended when the conversation grows. */
export class Mentions {
  readonly #callsByKey = new Map<string, number[]>();
  #length = 0;

  /** Reads the entries that it has not seen yet. */
  extend(outlines: readonly Outline[], { calls }: Pairing): this {
    for (; this.#length < outlines.length; this.#length++) {
      const { pieces } = outlines[this.#length] as Outline;
      for (const [position, piece] of pieces.entries()) {
        const call = calls[this.#length]?.[position];
        if (call) for (const key of keysOf(piece)) this.#add(key, call.index);
      }
    }
    return this;
  }

  #add(key: string, index: number): void {
    const indexes = this.#callsByKey.get(key);
    if (!indexes) this.#callsByKey.set(key, [index]);
    else if (indexes.at(-1) !== index) indexes.push(index);
  }

  /** The entries before `length` with a call whose arguments or result hold the key: the first, and the latest `most`. */
  callsWith(key: string, length: number, most: number): number[] {
    const indexes = this.#callsByKey.get(key) ?? [];
    let end = 0;
    for (let high = indexes.length; end < high; ) {
      const middle = (end + high) >> 1;
      if ((indexes[middle] ?? 0) < length) end = middle + 1;
      else high = middle;
    }
    return [...indexes.slice(0, end > most ? 1 : 0), ...indexes.slice(Math.max(0, end - most), end)];
  }
}
