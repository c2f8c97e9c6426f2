import { sql } from "kysely";
import { findScope, lockScopeIfAny, userScope } from "../passages/scopes.ts";
import { deletePassages, SPOKEN_KINDS } from "../passages/write-passages.ts";
import { batches, type Db } from "../store/tables.ts";

/** Without its stored calls, a session's next request is a cut, with no old note or summary in it. */
export async function discardCalls(db: Db, sessions: number[]): Promise<void> {
  const changed = { version: sql<number>`version + 1`, generation: sql<number>`generation + 1` };
  for (const keys of batches(sessions)) {
    await db.updateTable("sessions").set(changed).where("key", "in", keys).execute();
    await db.deleteFrom("calls").where("session", "in", keys).execute();
  }
}

/** Discards the stored calls of the user's sessions whose notes quote one of these. */
async function purgeQuotes(db: Db, user: string, deleted: { id: string }[]): Promise<void> {
  const noted = await db
    .selectFrom("calls")
    .innerJoin("sessions", "sessions.key", "calls.session")
    .select(["calls.session", "calls.record"])
    .where("sessions.owner", "=", user)
    .where("calls.record", "like", '%"passages":[{%')
    .execute();
  const citations = deleted.map(({ id }) => `"id":${JSON.stringify(`${id}#e`).slice(0, -1)}`);
  const quoting = noted.filter(({ record }) => citations.some((citation) => record.includes(citation)));
  await discardCalls(db, [...new Set(quoting.map(({ session }) => session))]);
}

/** Deletes one user's sessions with their index rows. With `idleSince`, a session that was used after that time stays. */
export async function deleteSessions(
  db: Db,
  user: string,
  keys: number[],
  idleSince = Number.MAX_SAFE_INTEGER,
): Promise<number> {
  await lockScopeIfAny(db, userScope(user));
  const deleted = await db
    .deleteFrom("sessions")
    .where("owner", "=", user)
    .where("key", "in", keys)
    .where("used_at", "<", idleSince)
    .returning(["key", "id"])
    .execute();
  // Asked again, since a first indexing may have made the scope while this waited for the session.
  const scope = await findScope(db, userScope(user));
  if (!scope) return deleted.length;
  const origins = deleted.map(({ key }) => key);
  await deletePassages(db, scope.key, "origin", origins, SPOKEN_KINDS);
  await purgeQuotes(db, user, deleted);
  return deleted.length;
}
