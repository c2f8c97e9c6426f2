const PROBES = 4;
/** The table starts with the first of these many bytes, and doubles whenever it is full. */
const BYTES = { least: 2 ** 20, most: 2 ** 22 };
const BYTES_A_SLOT = 8;
/** A word's length and its count each take one byte. */
const LONGEST_WORD = 255;

/** Token counts of short spans of bytes. A look-up allocates nothing. Spans are compared in full, so the hash decides nothing. */
export class WordTable {
  /** Where each slot's record starts in the arena. 0 is empty. */
  #slots = new Uint32Array(BYTES.least / BYTES_A_SLOT + PROBES);
  /** Records of a length, a count and the span's bytes. */
  #arena = new Uint8Array(BYTES.least);
  #used = 1;

  /** Most of a look-up is the wait for memory, and reads that nothing depends on yet can wait together. */
  fetch(hashes: Int32Array, count: number): void {
    let sum = 0;
    for (let i = 0; i < count; i++)
      sum ^= this.#arena[this.#slots[this.#slotOf(hashes[i] as number)] as number] as number;
    // No record starts here. Without a use, the reads would be optimised away.
    this.#arena[0] = sum;
  }

  get(bytes: Uint8Array, start: number, end: number, hash: number): number | undefined {
    const arena = this.#arena;
    for (let slot = this.#slotOf(hash), probes = 0; probes < PROBES; slot++, probes++) {
      const record = this.#slots[slot] ?? 0;
      if (record === 0) break;
      if (arena[record] !== end - start) continue;
      let i = start;
      while (i < end && arena[record + 2 + i - start] === bytes[i]) i++;
      if (i === end) return arena[record + 1];
    }
    return undefined;
  }

  set(word: Uint8Array, hash: number, tokens: number): void {
    if (word.length > LONGEST_WORD) return;
    if (this.#used + LONGEST_WORD + 2 > this.#arena.length) {
      this.#arena = new Uint8Array(Math.min(BYTES.most, 2 * this.#arena.length));
      this.#slots = new Uint32Array(this.#arena.length / BYTES_A_SLOT + PROBES);
      this.#used = 1;
    }
    let slot = this.#slotOf(hash);
    for (let probes = 1; probes < PROBES && this.#slots[slot] !== 0; probes++) slot++;
    this.#slots[slot] = this.#used;
    this.#arena[this.#used++] = word.length;
    this.#arena[this.#used++] = tokens;
    this.#arena.set(word, this.#used);
    this.#used += word.length;
  }

  #slotOf(hash: number): number {
    return (hash ^ (hash >>> 15)) & (this.#slots.length - PROBES - 1);
  }
}
