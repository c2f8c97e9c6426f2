// A hash that may stand for its content. It runs HalfSipHash's round, once a word and three times for each word of output,
// from a state that is drawn at random in each process. Nobody who lacks that state can make two contents agree.
import { plain } from "./snapshot.ts";
import { noteOn } from "./spelling.ts";

/** Two independent whole numbers from 1 to 2 ** 52. They mean nothing in another process, and are never shown. */
export interface Fingerprint {
  id: number;
  check: number;
}

/** Every value starts with its kind, and its length or end is marked, so two values never give the same words. */
const KIND = { units: 1, utf8: 2, utf16: 3, bytes: 4, number: 5, other: 6, list: 7, object: 8, end: 9, spelt: 10 };
/** From this length on, a text is quicker to copy in chunks than to add word by word. */
const LEAST_CHUNKED = 64;
/** Native encoding is quick only for Latin-1, and gives all lone surrogates one form. */
const BEYOND_LATIN_1 = /[\u0100-\uffff]/;
const CHUNK = 16_384;

const { charCodeAt } = String.prototype;
const encoder = new TextEncoder();
const chunkWords = new Int32Array(CHUNK);
const chunkBytes = new Uint8Array(chunkWords.buffer);
const chunkUnits = new Uint16Array(chunkWords.buffer);
const float = new Float64Array(1);
const floatWords = new Int32Array(float.buffer);
const THREE_ROUNDS = new Int32Array(3);
/** Drawn on first use, since some runtimes give no random values while a module loads. */
let secret: Int32Array | undefined;

function absorb(state: Int32Array, words: Int32Array, count: number): void {
  let a = state[0] as number;
  let b = state[1] as number;
  let c = state[2] as number;
  let d = state[3] as number;
  for (let i = 0; i < count; i++) {
    const word = words[i] as number;
    d ^= word;
    a = (a + b) | 0;
    b = ((b << 5) | (b >>> 27)) ^ a;
    a = (a << 16) | (a >>> 16);
    c = (c + d) | 0;
    d = ((d << 8) | (d >>> 24)) ^ c;
    a = (a + d) | 0;
    d = ((d << 7) | (d >>> 25)) ^ a;
    c = (c + b) | 0;
    b = ((b << 13) | (b >>> 19)) ^ c;
    c = (c << 16) | (c >>> 16);
    a ^= word;
  }
  state[0] = a;
  state[1] = b;
  state[2] = c;
  state[3] = d;
}

/** Takes in values one after another, and gives the fingerprint of all so far. */
export class Hasher {
  readonly #state = new Int32Array(4);
  readonly #finalState = new Int32Array(4);
  /** Words wait here, so that the rounds run in one tight loop. */
  readonly #waiting = new Int32Array(256);
  #count = 0;

  /** Starts again. Equal values under different seeds are unrelated. */
  start(seed: number): void {
    secret ??= crypto.getRandomValues(new Int32Array(4));
    this.#state.set(secret);
    this.#count = 0;
    this.addNumber(seed);
  }

  /** Adds a number with no mark of its kind, for a run of numbers that nothing else follows. */
  addNumber(number: number): void {
    float[0] = number;
    this.#addWord(floatWords[0] as number);
    this.#addWord(floatWords[1] as number);
  }

  /** Takes a value that has passed `measure`. It tells apart all that a snapshot does. */
  add(given: unknown): void {
    const value = plain(given);
    if (typeof value === "string") this.#addText(value);
    else if (typeof value === "number") {
      this.#addWord(KIND.number);
      this.addNumber(value);
    } else if (typeof value !== "object" || value === null) {
      this.#addWord(KIND.other);
      this.#addUnits(String(value));
    } else if (value instanceof Uint8Array) this.#addBytes(value);
    else this.#addHolder(value);
  }

  fingerprint(): Fingerprint {
    this.#flush();
    const state = this.#finalState;
    state.set(this.#state);
    state[2] = (state[2] as number) ^ 0xee;
    return { id: this.#squeezeNumber(), check: this.#squeezeNumber() };
  }

  #squeezeNumber(): number {
    return (this.#squeezeWord() >>> 12) * 2 ** 32 + (this.#squeezeWord() >>> 0) || 1;
  }

  #squeezeWord(): number {
    const state = this.#finalState;
    absorb(state, THREE_ROUNDS, THREE_ROUNDS.length);
    return (state[1] as number) ^ (state[3] as number);
  }

  #addHolder(holder: object): void {
    if (Array.isArray(holder)) {
      this.#addWord(KIND.list);
      for (const item of holder) this.add(item);
    } else {
      this.#addWord(KIND.object);
      for (const key in holder) {
        this.#addUnits(key);
        this.add((holder as Record<string, unknown>)[key]);
      }
    }
    const note = noteOn(holder);
    this.#addWord(note === undefined ? KIND.end : KIND.spelt);
    if (note !== undefined) this.#addUnits(note);
  }

  #addText(text: string): void {
    if (text.length < LEAST_CHUNKED) this.#addUnits(text);
    else if (BEYOND_LATIN_1.test(text)) this.#addUtf16(text);
    else this.#addUtf8(text);
  }

  #addUtf16(text: string): void {
    const { length } = text;
    this.#addWord(KIND.utf16);
    this.#addWord(length);
    for (let start = 0; start < length; start += chunkUnits.length) {
      const count = Math.min(chunkUnits.length, length - start);
      for (let i = 0; i < count; i++) chunkUnits[i] = charCodeAt.call(text, start + i);
      this.#addChunk(2 * count);
    }
  }

  #addUtf8(text: string): void {
    this.#addWord(KIND.utf8);
    this.#addWord(text.length);
    for (let rest = text; rest.length > 0; ) {
      const { read, written } = encoder.encodeInto(rest, chunkBytes);
      this.#addChunk(written);
      rest = rest.slice(read);
    }
  }

  #addUnits(text: string): void {
    const { length } = text;
    this.#addWord(KIND.units);
    this.#addWord(length);
    for (let i = 1; i < length; i += 2) this.#addWord(charCodeAt.call(text, i - 1) | (charCodeAt.call(text, i) << 16));
    if (length % 2 === 1) this.#addWord(charCodeAt.call(text, length - 1));
  }

  #addBytes(bytes: Uint8Array): void {
    this.#addWord(KIND.bytes);
    this.#addWord(bytes.length);
    for (let at = 0; at < bytes.length; at += chunkBytes.length) {
      const chunk = bytes.subarray(at, at + chunkBytes.length);
      chunkBytes.set(chunk);
      this.#addChunk(chunk.length);
    }
  }

  #addChunk(byteCount: number): void {
    this.#addWord(byteCount);
    this.#flush();
    for (let at = byteCount; at % 4 !== 0; at++) chunkBytes[at] = 0;
    absorb(this.#state, chunkWords, (byteCount + 3) >> 2);
  }

  #addWord(word: number): void {
    this.#waiting[this.#count++] = word;
    if (this.#count === this.#waiting.length) this.#flush();
  }

  #flush(): void {
    absorb(this.#state, this.#waiting, this.#count);
    this.#count = 0;
  }
}

/** Absent while it is in use, since a value's getter or `toJSON` may itself call Holdall. */
let idle: Hasher | undefined;

/** Takes a value that has passed `measure`. */
export function fingerprintOf(value: unknown, seed: number): Fingerprint {
  const hasher = idle ?? new Hasher();
  idle = undefined;
  hasher.start(seed);
  hasher.add(value);
  idle = hasher;
  return hasher.fingerprint();
}
