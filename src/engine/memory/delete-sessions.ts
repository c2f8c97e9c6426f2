import { sql } from "kysely";
import type { SessionName } from "../log/log.ts";
import { sessionRow } from "../log/logs.ts";
import { lockScopeIfAny, userScope } from "../passages/scopes.ts";
import { deletePassages, SPOKEN_KINDS } from "../passages/write-passages.ts";
import { REMOVED, recordRemoval, removeFrom, sessionSubject } from "../store/removals.ts";
import type { Store } from "../store/store.ts";
import { batches, type Db, type SessionRow } from "../store/tables.ts";

/** Without its stored calls, a session's next request is a cut, with no old note or summary in it. */
export async function discardCalls(db: Db, sessions: number[]): Promise<void> {
  const changed = { version: sql<number>`version + 1`, call_deletions: sql<number>`call_deletions + 1` };
  for (const keys of batches(sessions)) {
    await db.updateTable("sessions").set(changed).where("key", "in", keys).execute();
    await db.deleteFrom("calls").where("session", "in", keys).execute();
  }
}

/** Deletes a session with its index rows, and the stored calls of the user's other sessions that quote it. */
async function deleteWithCopies(db: Db, { key, owner, id }: SessionRow): Promise<void> {
  await db.deleteFrom("sessions").where("key", "=", key).execute();
  const scope = await lockScopeIfAny(db, userScope(owner));
  if (!scope) return;
  await deletePassages(db, scope.key, "origin", [key], SPOKEN_KINDS);
  const quoting = await db
    .selectFrom("sessions")
    .innerJoin("quotes", "quotes.session", "sessions.key")
    .select("sessions.key")
    .distinct()
    .where("sessions.owner", "=", owner)
    .where("quotes.kind", "=", "session")
    .where("quotes.origin", "=", id)
    .execute();
  const keys = quoting.map((session) => session.key);
  await discardCalls(db, keys);
}

export function deleteSession(store: Store, name: SessionName, deadline: number | undefined): Promise<void> {
  const work = async (db: Db): Promise<void> => {
    const row = await sessionRow(db, name);
    if (row) await deleteWithCopies(db, row);
    // Even without a row, since the session's first write may be under way in another process.
    await recordRemoval(db, name.user, sessionSubject(name.id));
  };
  return removeFrom(store, name.user, work, deadline);
}

/** Says whether the session was still idle. A call that is under way on it shows that it is wanted, and so starts it anew. */
export function deleteIfIdle(store: Store, name: SessionName, idleSince: number): Promise<boolean> {
  return removeFrom(store, name.user, async (db) => {
    const row = await sessionRow(db, name);
    if (!row || row.used_at >= idleSince) return false;
    await deleteWithCopies(db, row);
    await recordRemoval(db, name.user, REMOVED.idleSessions);
    return true;
  });
}
