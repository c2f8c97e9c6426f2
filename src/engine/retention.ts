import { deleteSessions } from "./memory/delete-sessions.ts";
import { DAY_MS } from "./options.ts";
import type { Store } from "./store/store.ts";

const SWEEP_EVERY_MS = 3_600_000;
const PAGE = 500;

const asStored = (time: number): number => Math.max(0, Math.floor(time));

export async function countIdleSessions(store: Store, time: number): Promise<number> {
  const { count } = await store.read((db) =>
    db
      .selectFrom("sessions")
      .select(({ fn }) => fn.countAll<number>().as("count"))
      .where("used_at", "<", asStored(time))
      .executeTakeFirstOrThrow(),
  );
  return count;
}

/** Deletes the sessions that were last used before `time`, and returns how many. */
export async function deleteIdleSessions(
  store: Store,
  time: number,
  onDeleted?: (count: number) => void,
): Promise<number> {
  const before = asStored(time);
  for (let total = 0; ; ) {
    const idle = await store.read((db) =>
      db.selectFrom("sessions").select(["owner", "key"]).where("used_at", "<", before).limit(PAGE).execute(),
    );
    if (idle.length === 0) return total;
    for (const { owner, key } of idle) total += await store.purge((db) => deleteSessions(db, owner, [key], before));
    onDeleted?.(total);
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
