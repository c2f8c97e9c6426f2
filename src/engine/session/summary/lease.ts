import { sql } from "kysely";
import { branchTo, type Log, type Summary } from "../../log/log.ts";
import { updateSessionIf } from "../../log/sessions.ts";
import type { Guard } from "../../store/guard.ts";
import { type Db, insertRows, sessionRows } from "../../store/tables.ts";

const BACK_OFF = { firstMs: 5000, longestMs: 15 * 60_000 };
/** Older summaries serve only branches from far back, which can be summarised again. */
const SUMMARIES_KEPT = 4;

async function saveSummary(db: Db, log: Log, { entry, text }: Summary): Promise<void> {
  const row = { session: log.key, entry: entry.seq, text: JSON.stringify(text), created_at: Date.now() };
  await insertRows(db, "summaries", [row], ["session", "entry"]);
  const ofCheckpoints = log.state.checkpoints.map(
    ({ head }) => log.summaryOf(branchTo(log.link(head)))?.entry.seq ?? 0,
  );
  const newest = sessionRows(db, "summaries", log.key).select("entry").orderBy("entry", "desc");
  await db
    .deleteFrom("summaries")
    .where("session", "=", log.key)
    .where("entry", "not in", [entry.seq, ...ofCheckpoints])
    .where("entry", "not in", newest.limit(SUMMARIES_KEPT))
    .execute();
}

/**
 * The right to write a session's summary, so that only one process pays for it. It lapses if that process dies.
 * It is "taken" while another process holds it, and "resting" during a back-off, which a demand does not wait for.
 */
export async function takeLease(guard: Guard, log: Log, timeoutMs: number, demanded: boolean) {
  const { row, key } = log;
  if (!row) return "resting";
  const isBlocked = row.summary_after > Date.now();
  if (isBlocked && row.summary_error === null) return "taken";
  if (isBlocked && !demanded) return "resting";
  // The end of the lease also tells it from another process's.
  let { summary_after: until, summary_failures: failures } = row;

  /** Extends the lease, and commits a summary if there is one. False if the lease was lost. */
  async function renew(summary: Summary | undefined, unchanged?: { version: number }): Promise<boolean> {
    // Time for both attempts at one chunk.
    const end = Math.max(until + 1, Date.now() + Math.ceil(2 * timeoutMs + 1000));
    const success = summary && { summary_failures: 0, version: sql<number>`version + 1` };
    const isHeld = await guard.write(async (db) => {
      const values = { summary_after: end, summary_error: null, ...success };
      if (!(await updateSessionIf(db, { key, summary_after: until, ...unchanged }, values))) return false;
      if (summary) await saveSummary(db, log, summary);
      return true;
    });
    if (isHeld) [until, failures] = [end, summary ? 0 : failures];
    return isHeld;
  }

  /** After a failure, the next attempt waits twice as long as the last did. */
  async function release(failure?: string): Promise<void> {
    const wait = Math.min(BACK_OFF.longestMs, BACK_OFF.firstMs * 2 ** failures);
    const rest = {
      summary_after: Date.now() + wait,
      summary_failures: failures + 1,
      summary_error: JSON.stringify(failure),
    };
    const values = failure === undefined ? { summary_after: 0 } : rest;
    await guard.write((db) => updateSessionIf(db, { key, summary_after: until }, values));
  }

  return (await renew(undefined, { version: row.version })) ? { renew, release } : "taken";
}
