import { sql, type UpdateObject } from "kysely";
import { branchTo, type Log, type Summary } from "../../log/log.ts";
import { updateSessionIf } from "../../log/logs.ts";
import type { Guard } from "../../store/guard.ts";
import { type Db, type SessionRow, sessionRows, type Tables } from "../../store/tables.ts";

const BACK_OFF = { firstMs: 5000, longestMs: 15 * 60_000 };
/** Older summaries serve only branches from far back, which can be summarised again. */
const SUMMARIES_KEPT = 4;

/** The right to write a session's summary, so that only one process pays for it. It lapses if that process dies. */
export class SummaryLease {
  readonly #guard: Guard;
  readonly #row: SessionRow;
  readonly #durationMs: number;
  /** The summaries that checkpoints use. */
  readonly #marked: number[];
  /** The end of the lease, which also tells it from another process's. */
  #until: number;
  #failures: number;

  private constructor(guard: Guard, log: Log, row: SessionRow, timeoutMs: number) {
    [this.#guard, this.#row, this.#until, this.#failures] = [guard, row, row.summary_after, row.summary_failures];
    // Time for both attempts at one chunk.
    this.#durationMs = Math.ceil(2 * timeoutMs + 1000);
    this.#marked = log.state.checkpoints.map(({ head }) => log.summaryOf(branchTo(log.link(head)))?.entry.seq ?? 0);
  }

  /** "taken" while another process holds it, and "resting" during a back-off, which a demand does not wait for. */
  static async take(
    guard: Guard,
    log: Log,
    timeoutMs: number,
    demanded: boolean,
  ): Promise<SummaryLease | "taken" | "resting"> {
    const { row } = log;
    if (!row) return "resting";
    const isBlocked = row.summary_after > Date.now();
    if (isBlocked && row.summary_error === null) return "taken";
    if (isBlocked && !demanded) return "resting";
    const lease = new SummaryLease(guard, log, row, timeoutMs);
    return (await lease.renew(undefined, row.version)) ? lease : "taken";
  }

  /** Extends the lease, and commits a summary if there is one. False if the lease was lost. */
  async renew(summary: Summary | undefined, version?: number): Promise<boolean> {
    const until = Math.max(this.#until + 1, Date.now() + this.#durationMs);
    const success = summary && { summary_failures: 0, version: sql<number>`version + 1` };
    const held = await this.#guard.write(async (db) => {
      if (!(await this.#update(db, { summary_after: until, summary_error: null, ...success }, version))) return false;
      if (summary) await this.#save(db, summary);
      return true;
    });
    if (held) [this.#until, this.#failures] = [until, summary ? 0 : this.#failures];
    return held;
  }

  /** After a failure, the next attempt waits twice as long as the last did. */
  async release(failure?: string): Promise<void> {
    const wait = Math.min(BACK_OFF.longestMs, BACK_OFF.firstMs * 2 ** this.#failures);
    const values =
      failure === undefined
        ? { summary_after: 0 }
        : {
            summary_after: Date.now() + wait,
            summary_failures: this.#failures + 1,
            summary_error: JSON.stringify(failure),
          };
    await this.#guard.write((db) => this.#update(db, values));
  }

  #update(db: Db, values: UpdateObject<Tables, "sessions">, version?: number): Promise<boolean> {
    const held = { key: this.#row.key, summary_after: this.#until };
    return updateSessionIf(db, version === undefined ? held : { ...held, version }, values);
  }

  async #save(db: Db, { entry, text }: Summary): Promise<void> {
    const session = this.#row.key;
    const values = { text: JSON.stringify(text), created_at: Date.now() };
    await db
      .insertInto("summaries")
      .values({ session, entry: entry.seq, ...values })
      .onConflict((conflict) => conflict.columns(["session", "entry"]).doUpdateSet(values))
      .execute();
    const newest = sessionRows(db, "summaries", session).select("entry").orderBy("entry", "desc");
    await db
      .deleteFrom("summaries")
      .where("session", "=", session)
      .where("entry", "not in", [entry.seq, ...this.#marked])
      .where("entry", "not in", newest.limit(SUMMARIES_KEPT))
      .execute();
  }
}
