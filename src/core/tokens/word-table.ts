// Token counts of short spans of bytes. Most of a look-up is the wait for memory, so a slot holds the start of its word, which
// is all of most words. Words are compared in full, so the hash decides nothing.

/** The table starts with the first of these many slots, and doubles whenever it is full. */
const SLOTS = { least: 2 ** 16, most: 2 ** 18 };
/** A slot has two numbers for the word's start, one for its length and count, and the place of the rest of it. */
const SLOT = 4;
const START_BYTES = 8;
const REST_BYTES_A_SLOT = 8;
const PROBES = 4;
/** A word's count takes one byte. */
const LONGEST_WORD = 255;
/** By a word's length, the bits of its first four bytes that belong to it, and those of the next four. */
const [LOW_MASKS, HIGH_MASKS] = [0, 4].map((skipped) =>
  Int32Array.from({ length: LONGEST_WORD + 1 }, (_, length) => 256 ** Math.max(0, Math.min(4, length - skipped)) - 1),
) as [Int32Array, Int32Array];

export class WordTable {
  readonly #countNew: (word: Uint8Array) => number;
  #slots = new Int32Array(SLOT * SLOTS.least);
  #rests = new Uint8Array(REST_BYTES_A_SLOT * SLOTS.least);
  #words = 0;
  #restsEnd = 0;

  constructor(countNew: (word: Uint8Array) => number) {
    this.#countNew = countNew;
  }

  /** `view` is over the same memory as `bytes`. A word that is known costs no allocation. */
  count(bytes: Uint8Array, view: DataView, start: number, end: number): number {
    const length = end - start;
    const rest = start + START_BYTES;
    if (length > LONGEST_WORD || rest > bytes.length) return this.#countNew(bytes.subarray(start, end));
    const low = view.getInt32(start, true) & (LOW_MASKS[length] as number);
    const high = view.getInt32(start + 4, true) & (HIGH_MASKS[length] as number);
    let hash = Math.imul(low ^ Math.imul(high, 0x85ebca6b) ^ length, 0x9e3779b1);
    for (let i = rest; i < end; i++) hash = Math.imul(hash ^ (bytes[i] as number), 0x9e3779b1);

    const slots = this.#slots;
    let slot = 0;
    for (let probe = 0; probe < PROBES; probe++) {
      slot = (((hash >>> 14) + probe) * SLOT) & (slots.length - 1);
      const sizes = slots[slot + 2] as number;
      if (sizes === 0) break;
      if (slots[slot] !== low || slots[slot + 1] !== high || sizes >> 8 !== length) continue;
      let i = rest;
      for (let at = slots[slot + 3] as number; i < end && this.#rests[at] === bytes[i]; at++) i++;
      if (i >= end) return sizes & 0xff;
    }
    return this.#add(slot, low, high, bytes.subarray(start, end));
  }

  #add(slot: number, low: number, high: number, word: Uint8Array): number {
    const tokens = this.#countNew(word);
    this.#slots.set([low, high, (word.length << 8) | tokens, this.#restsEnd], slot);
    for (let i = START_BYTES; i < word.length; i++) this.#rests[this.#restsEnd++] = word[i] as number;
    const size = this.#slots.length / SLOT;
    if (++this.#words > size * 0.75 || this.#restsEnd + LONGEST_WORD > this.#rests.length) {
      const next = Math.min(SLOTS.most, 2 * size);
      this.#slots = new Int32Array(SLOT * next);
      this.#rests = new Uint8Array(REST_BYTES_A_SLOT * next);
      this.#words = this.#restsEnd = 0;
    }
    return tokens;
  }
}
