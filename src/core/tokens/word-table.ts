const SLOTS = 2 ** 19;
const PROBES = 4;
const ARENA_UNITS = 2 ** 22;
export const LONGEST_WORD = 200;

// Looked up once: in a loop that sees many kinds of string, the lookup costs more than the work.
const { charCodeAt } = String.prototype;

/**
 * Token counts of short spans of text, in 10 MB that never grow. A look-up allocates nothing, which makes
 * it quicker than tokenizing. Spans are compared in full, so the hash decides nothing.
 */
export class WordTable {
  /** Where each slot's record starts in the arena. 0 is empty. */
  readonly #slots = new Uint32Array(SLOTS + PROBES);
  /** Records of a length, a count and the span's code units. */
  readonly #arena = new Uint16Array(ARENA_UNITS);
  #used = 1;

  get(text: string, start: number, end: number, hash: number): number | undefined {
    const arena = this.#arena;
    for (let slot = slotOf(hash), probes = 0; probes < PROBES; slot++, probes++) {
      const record = this.#slots[slot] ?? 0;
      if (record === 0) break;
      if (arena[record] !== end - start) continue;
      let i = start;
      while (i < end && arena[record + 2 + i - start] === charCodeAt.call(text, i)) i++;
      if (i === end) return arena[record + 1];
    }
    return undefined;
  }

  set(text: string, start: number, end: number, hash: number, tokens: number): void {
    if (this.#used + LONGEST_WORD + 2 > ARENA_UNITS) {
      this.#slots.fill(0);
      this.#used = 1;
    }
    let slot = slotOf(hash);
    for (let probes = 1; probes < PROBES && this.#slots[slot] !== 0; probes++) slot++;
    this.#slots[slot] = this.#used;
    this.#arena[this.#used++] = end - start;
    this.#arena[this.#used++] = tokens;
    for (let i = start; i < end; i++) this.#arena[this.#used++] = charCodeAt.call(text, i);
  }
}

const slotOf = (hash: number): number => (hash ^ (hash >>> 15)) & (SLOTS - 1);
