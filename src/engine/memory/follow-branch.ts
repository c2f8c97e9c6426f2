// Brings a user's memory into line when a session goes over to another branch.
import { sql } from "kysely";
import type { Link, Log } from "../log/log.ts";
import { differenceOf } from "../log/switch-branch.ts";
import { lockScopeIfAny, userScope } from "../passages/scopes.ts";
import { batches, type Db, type SessionRow, scopeRows, sessionRows, sessionsOf } from "../store/tables.ts";
import { abandonedEntries } from "./abandoned.ts";
import { settleFacts } from "./settle-facts.ts";

/** Those of the hashes that no kept branch of this session has. */
async function notKeptIn(db: Db, session: SessionRow, hashes: readonly string[]): Promise<string[]> {
  const abandoned = await abandonedEntries(db, session);
  const missing = new Set(hashes);
  for (const batch of batches(hashes)) {
    const entries = sessionRows(db, "entries", session.key).select(["seq", "hash"]).where("hash", "in", batch);
    for (const { seq, hash } of await entries.execute()) if (!abandoned.has(seq)) missing.delete(hash);
  }
  return [...missing];
}

/** A message still stands if a fork, or any other session, has it on a kept branch. */
async function editedAway(db: Db, session: SessionRow, hashes: readonly string[]): Promise<Set<string>> {
  const gone: string[] = [];
  for (const batch of batches(await notKeptIn(db, session, hashes))) {
    const holders = await sessionsOf(db, session.owner)
      .where("key", "<>", session.key)
      .where(({ exists, selectFrom }) =>
        exists(selectFrom("entries").select("seq").whereRef("session", "=", "sessions.key").where("hash", "in", batch)),
      )
      .execute();
    let missing = batch;
    for (const holder of holders) missing = await notKeptIn(db, holder, missing);
    gone.push(...missing);
  }
  return new Set(gone);
}

/** Looks again at the facts that came from a session's entries after `after`. It takes a locked scope. */
export async function reviewSources(db: Db, scope: number, session: SessionRow, after: number): Promise<void> {
  const logged = sessionRows(db, "entries", session.key).select("hash").where("seq", ">", after);
  const sources = await scopeRows(db, "sources", scope).selectAll().where("hash", "in", logged).execute();
  if (sources.length === 0) return;
  const gone = await editedAway(db, session, [...new Set(sources.map(({ hash }) => hash))]);
  const changed = sources.filter(({ hash, kept }) => Boolean(kept) === gone.has(hash));
  for (const { fact, hash, kept } of changed) {
    const row = db.updateTable("sources").set({ kept: Number(!kept) });
    await row.where((source) => source.and({ scope, fact, hash })).execute();
  }
  if (changed.length > 0) await settleFacts(db, scope, session.owner);
}

/** Runs `write`, which makes a branch that goes on from `to` the one in use, and has search and facts follow it. */
export async function followingBranch<T>(db: Db, log: Log, to: Link, write: () => Promise<T>): Promise<T> {
  const { row, head, name } = log;
  if (!row || to === head) return write();
  // Extraction and indexing take the scope before the session. The other order could deadlock with them.
  await lockScopeIfAny(db, userScope(name.user));
  const result = await write();

  const { left, entered } = differenceOf(head, to);
  // A conversation that is no longer in use goes back to the branch that was last added to.
  const leavesOlderBranch = left.length === head.length && head.seq !== row.last_entry;
  // Even if no entry returns, the index must be behind, so that the next search takes out what was left.
  const unchanged = leavesOlderBranch ? 0 : (entered.at(-1) ?? row.last_entry) - 1;
  const session = await db
    .updateTable("sessions")
    .set({
      switches: sql<number>`switches + 1`,
      indexed: sql<number>`case when indexed < ${unchanged} then indexed else ${unchanged} end`,
    })
    .where("key", "=", row.key)
    .returningAll()
    .executeTakeFirstOrThrow();
  // The user's first extraction may have made the scope while this waited for the session.
  const scope = await lockScopeIfAny(db, userScope(name.user));
  const shared = log.link(left.at(-1) ?? entered.at(-1) ?? 0).parent;
  if (scope) await reviewSources(db, scope.key, session, shared?.seq ?? 0);
  return result;
}
