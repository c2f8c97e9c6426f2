import type { Store } from "../store/store.ts";

export const DAY_MS = 86_400_000;
const SWEEP_EVERY_MS = 3_600_000;
/** Few enough that other writers never wait long. */
const SESSIONS_PER_WRITE = 20;

/** Deletes the sessions that were last used before `time`, and returns how many. */
export async function deleteIdleSessions(store: Store, time: number): Promise<number> {
  const before = Math.max(0, Math.floor(time));
  for (let total = 0; ; ) {
    const idle = await store.read((db) =>
      db.selectFrom("sessions").select("key").where("used_at", "<", before).limit(SESSIONS_PER_WRITE).execute(),
    );
    if (idle.length === 0) return total;
    const keys = idle.map(({ key }) => key);
    const deleted = await store.purge((db) =>
      db.deleteFrom("sessions").where("key", "in", keys).where("used_at", "<", before).returning("key").execute(),
    );
    total += deleted.length;
  }
}

/** Sweeps now, and then hourly until `closing` aborts. */
export async function enforceRetention(store: Store, days: number, closing: AbortSignal): Promise<void> {
  const sweep = (): Promise<number> => deleteIdleSessions(store, Date.now() - days * DAY_MS);
  await sweep();
  // A sweep that fails is tried again in an hour. The same fault reaches the caller through its own calls.
  const timer = setInterval(() => sweep().catch(() => {}), SWEEP_EVERY_MS).unref();
  closing.addEventListener("abort", () => clearInterval(timer));
}
