import { ORDINARY_BYTES } from "./limits.ts";

/** Below this, a mapping of its own costs more than waiting for the garbage collector. */
const LEAST_MAPPED = 64 * 1024;

/** Mapping fresh pages takes longer than copying a body into them, so each process uses a few blocks again and again. */
const blocks = Array.from({ length: 3 }, () => new ArrayBuffer(ORDINARY_BYTES));

/**
 * A body in memory that grows without being copied, and goes back to the system as soon as it is released.
 * Left to the garbage collector, several dead bodies would be resident beside each live one.
 */
export class Bytes {
  readonly #memory: ArrayBuffer;
  readonly #isBlock: boolean;
  #length = 0;
  #users = 0;
  /** Ends the first loan, which is that of whoever made it. */
  readonly release = this.lend();
  /** Called when the memory has been given back. */
  onFreed: (() => void) | undefined;

  constructor(mostBytes: number) {
    const isSmall = mostBytes < LEAST_MAPPED;
    const block = isSmall || mostBytes > ORDINARY_BYTES ? undefined : blocks.pop();
    this.#isBlock = block !== undefined;
    this.#memory = block ?? (isSmall ? new ArrayBuffer(mostBytes) : new ArrayBuffer(0, { maxByteLength: mostBytes }));
  }

  get length(): number {
    return this.#length;
  }

  /** Valid until the release. */
  get view(): Uint8Array {
    return new Uint8Array(this.#memory, 0, this.#length);
  }

  append(chunk: Uint8Array): void {
    if (this.#memory.resizable) this.#memory.resize(this.#length + chunk.length);
    new Uint8Array(this.#memory).set(chunk, this.#length);
    this.#length += chunk.length;
  }

  /** Keeps the memory until the function that it returns is called, even if it is released meanwhile. */
  lend(): () => void {
    let isOver = false;
    this.#users++;
    return () => {
      if (isOver) return;
      isOver = true;
      if (--this.#users > 0) return;
      this.#length = 0;
      if (this.#memory.resizable) this.#memory.resize(0);
      if (this.#isBlock) blocks.push(this.#memory);
      this.onFreed?.();
    };
  }
}
