import { setTimeout as sleep } from "node:timers/promises";

/** How long a write waits for other writers. docs/operations.md states it. */
export const PATIENCE_MS = 10_000;
const LONGEST_PAUSE_MS = 50;

export interface Patience {
  /** On the clock of `performance.now`. Default: `PATIENCE_MS` after the first failure. */
  deadline?: number | undefined;
  /** Attempts that are made even after the deadline. */
  leastAttempts?: number;
  signal?: AbortSignal | undefined;
}

/** Tries again, after a random pause, for as long as the failure allows it and patience lasts. */
export async function retrying<T>(
  work: () => Promise<T>,
  mayRetry: (error: unknown) => boolean,
  { deadline, leastAttempts = 0, signal }: Patience = {},
): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    signal?.throwIfAborted();
    try {
      return await work();
    } catch (error) {
      deadline ??= performance.now() + PATIENCE_MS;
      if (!mayRetry(error) || (performance.now() > deadline && attempt >= leastAttempts)) throw error;
      await sleep(Math.random() * Math.min(LONGEST_PAUSE_MS, 2 ** attempt));
    }
  }
}
