// Deleted text stays in SQLite's files until a checkpoint has emptied the log, and any reader prevents that.
// So a purge leaves a mark in the file's header, and whichever process sees the mark tries until it succeeds.
import { setTimeout as sleep } from "node:timers/promises";
import type Sqlite from "better-sqlite3";
import type { Db } from "./tables.ts";

/** How long a purge waits for readers to leave, before the rest is done in the background. */
const WAIT_MS = 2000;
const PAUSE_MS = { waiting: 25, background: 500 };

/** `checkFile` throws if the files at the store's path are no longer this connection's. */
export function createScrubber(database: Sqlite.Database, db: Db, checkFile: () => void) {
  const markQuery = database.prepare<[], number>("pragma user_version").pluck();
  /** The number of purges that are not known to be scrubbed. */
  const unscrubbed = (): number => markQuery.get() ?? 0;
  let timer: NodeJS.Timeout | undefined;
  /** A purge has waited for the present readers in vain. */
  let isOverdue = false;

  function scrubNow(): boolean {
    const purges = unscrubbed();
    if (purges === 0) return true;
    checkFile();
    const isBlocked = database.pragma("wal_checkpoint(truncate)", { simple: true }) !== 0;
    if (isBlocked) return false;
    // Another process may have purged since the checkpoint, and then its mark must stay.
    const clear = (): boolean => unscrubbed() === purges && Boolean(database.pragma("user_version = 0"));
    return database.transaction(clear).immediate();
  }

  /** A failure is no fault of the purge, which is committed. The mark stays, so it is tried again. */
  const attempt = (): Promise<boolean> =>
    db
      .connection()
      .execute(async () => scrubNow())
      .catch(() => false);

  function tryLater(): void {
    if (timer || !database.open) return;
    timer = setTimeout(async () => {
      const isDone = await attempt();
      timer = undefined;
      if (isDone) isOverdue = false;
      else tryLater();
    }, PAUSE_MS.background).unref();
  }

  return {
    /** Call it inside the transaction that deletes, so that a crash cannot lose the mark. */
    mark(): void {
      database.pragma(`user_version = ${unscrubbed() + 1}`);
    },

    /** Takes on what another process has left undone. */
    watch(): void {
      if (unscrubbed() > 0) tryLater();
    },

    /** If an earlier purge is still held up, the reader is a slow one, and waiting again would only add up. */
    async scrub(): Promise<void> {
      const deadline = performance.now() + WAIT_MS;
      while (!(await attempt())) {
        isOverdue ||= performance.now() > deadline;
        if (isOverdue || !database.open) return tryLater();
        await sleep(PAUSE_MS.waiting);
      }
    },

    async close(): Promise<void> {
      if (timer) await attempt();
      clearTimeout(timer);
    },
  };
}
