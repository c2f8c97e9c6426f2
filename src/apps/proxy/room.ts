// A semaphore whose shares differ in size and can shrink, and whose waiters can leave or give up.
import { PATIENCE_MS } from "./limits.ts";
import { busy } from "./refusal.ts";

export interface Share {
  /** Sets the amount at once, when the true need has become known. 0 gives it all back. */
  resize(amount: number): void;
}

interface Waiter {
  amount: number;
  /** Waiters are served in the order of this time. */
  due: number;
  admit(): void;
}

export class Room {
  readonly #capacity: number;
  readonly #mostWaiting: number;
  readonly #waiters: Waiter[] = [];
  #used = 0;

  constructor(capacity: number, mostWaiting = Number.POSITIVE_INFINITY) {
    this.#capacity = capacity;
    this.#mostWaiting = mostWaiting;
  }

  get waiting(): number {
    return this.#waiters.length;
  }

  /** Rejects with a 503 if the queue is full or the wait too long. Those who come within `yieldMs` may go first. */
  async take(amount: number, signal: AbortSignal, yieldMs = 0): Promise<Share> {
    signal.throwIfAborted();
    if (this.#waiters.length === 0 && this.#fits(amount)) return this.#share(amount);
    if (this.#waiters.length >= this.#mostWaiting) throw busy();
    return new Promise((resolve, reject) => {
      const leaveQueue = (): void => {
        clearTimeout(timer);
        signal.removeEventListener("abort", onAbort);
        this.#waiters.splice(this.#waiters.indexOf(waiter), 1);
      };
      const giveUp = (reason: unknown): void => {
        leaveQueue();
        reject(reason);
        this.#admitWaiters();
      };
      const admit = (): void => {
        leaveQueue();
        resolve(this.#share(amount));
      };
      const onAbort = (): void => giveUp(signal.reason);
      const timer = setTimeout(() => giveUp(busy()), PATIENCE_MS);
      const waiter = { amount, due: performance.now() + yieldMs, admit };
      signal.addEventListener("abort", onAbort);
      this.#waiters.splice(this.#waiters.findLastIndex(({ due }) => due <= waiter.due) + 1, 0, waiter);
      this.#admitWaiters();
    });
  }

  #fits(amount: number): boolean {
    return this.#used + amount <= this.#capacity;
  }

  #admitWaiters(): void {
    while (this.#waiters[0] && this.#fits(this.#waiters[0].amount)) this.#waiters[0].admit();
  }

  #share(first: number): Share {
    let held = first;
    this.#used += held;
    return {
      resize: (amount) => {
        this.#used += amount - held;
        held = amount;
        this.#admitWaiters();
      },
    };
  }
}
