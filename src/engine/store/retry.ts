import { setTimeout as sleep } from "node:timers/promises";

/** How long a write waits for other writers. docs/reference.md states it. */
const PATIENCE_MS = 10_000;
const LONGEST_PAUSE_MS = 50;

/** Tries again, after a random pause, for as long as the failure allows it and patience lasts. */
export async function retrying<T>(
  work: () => Promise<T>,
  mayRetry: (error: unknown) => boolean,
  leastAttempts = 0,
): Promise<T> {
  let deadline: number | undefined;
  for (let attempt = 0; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      deadline ??= performance.now() + PATIENCE_MS;
      if (!mayRetry(error) || (performance.now() > deadline && attempt >= leastAttempts)) throw error;
      await sleep(Math.random() * Math.min(LONGEST_PAUSE_MS, 2 ** attempt));
    }
  }
}
