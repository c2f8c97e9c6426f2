import { PATIENCE_MS } from "./retry.ts";
import type { Store } from "./store.ts";

/** Runs the work under each key one at a time, in order. Time spent behind work that waited in vain for the store counts as waiting too. */
export class Queues {
  readonly #store: Store;
  /** The end of each key's last work, with its error if it gave up on the store. */
  readonly #ends = new Map<string, Promise<unknown>>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** `work` gets a deadline for the store if less than the usual wait is left to it. */
  run<T>(key: string, work: (deadline: number | undefined) => Promise<T>): Promise<T> {
    const deadline = performance.now() + PATIENCE_MS;
    const result = (this.#ends.get(key) ?? Promise.resolve()).then((refusal) => {
      // On PostgreSQL even one more attempt can take seconds, and those would add up along the queue.
      if (refusal && performance.now() >= deadline) throw refusal;
      return work(refusal ? deadline : undefined);
    });
    const finish = (error?: unknown): unknown => {
      if (this.#ends.get(key) === end) this.#ends.delete(key);
      return this.#store.gaveUp(error) ? error : undefined;
    };
    const end: Promise<unknown> = result.then(() => finish(), finish);
    this.#ends.set(key, end);
    return result;
  }

  /** Resolves when no work is queued. */
  async idle(): Promise<void> {
    while (this.#ends.size > 0) await Promise.all(this.#ends.values());
  }
}
