// Deletes a session, or all of a user or a scope, with the copies that Holdall made.

import { type RawBuilder, sql } from "kysely";
import { addTo } from "../../base/lists.ts";
import type { SessionName } from "../log/log.ts";
import { withDescendants } from "../log/sessions.ts";
import { lockScope, lockScopeIfAny, type ScopeName, scopeKey, userScope } from "../passages/scopes.ts";
import { deletePassages, SPOKEN_KINDS } from "../passages/write-passages.ts";
import { maskOf } from "../store/codec.ts";
import { REMOVED, recordRemoval, removeFrom, sessionSubject } from "../store/guard.ts";
import type { Store } from "../store/store.ts";
import { type Db, type SessionRow, scopeRows } from "../store/tables.ts";
import { factIn, ownerOf, readFacts, type Stored } from "./fact.ts";
import { discardCalls, dropFacts, type Forget, forgetting, withEarlierWordings, withReaders } from "./forget.ts";

/** What the tool that saves a fact answers, as it stands in an entry's JSON. A search result has more after the id. */
const SAVED = /"id\\*": ?\\*"(fact-[\da-f]{10})\\*"\}/g;

/** The facts that were extracted from these sessions or saved by their model, and for which nothing else vouches. */
async function factsOnlyFrom(db: Db, user: string, sessions: readonly number[]): Promise<Stored[]> {
  const scope = await scopeKey(db, userScope(user));
  const entries = db.selectFrom("sessions").innerJoin("entries", "session", "key").where("owner", "=", user);
  const isOwn = (session: number | null): boolean => sessions.includes(session ?? 0);
  const sources = scopeRows(db, "sources", scope).select(["fact", "hash"]).where("retracts", "=", 0);
  const holders = new Map<string, number[]>();
  const extracted = entries
    .select(["session", "hash"])
    .where("lead", "is", null)
    .where("hash", "in", sources.clearSelect().select("hash"));
  for (const { session, hash } of await extracted.execute()) addTo(holders, hash, session);
  // By a fact's number or id, the sessions that it came from. A message whose session is gone stands for another.
  const origins = new Map<number | string, (number | null)[]>();
  const note = (fact: number | string, from: (number | null)[]): unknown =>
    origins.set(fact, [...(origins.get(fact) ?? []), ...from]);
  for (const { fact, hash } of await sources.execute()) note(fact, holders.get(hash) ?? [null]);
  for (const { session, body } of await entries.select(["session", "body"]).where("body", "like", '%"fact-%').execute())
    for (const [, id = ""] of body.matchAll(SAVED)) note(id, [session]);

  return withEarlierWordings(await readFacts(db, userScope(user), { history: true }), ({ seq, id, onlyExtracted }) => {
    const from = [...(origins.get(seq) ?? []), ...(origins.get(id) ?? [])];
    return from.length > 0 && from.every(isOwn) && (onlyExtracted === true || origins.has(id));
  });
}

/** Deletes a session with its index rows, and the stored calls of the user's other sessions that quote it. */
async function deleteWithCopies(db: Db, { key, owner, id }: SessionRow): Promise<void> {
  await db.deleteFrom("sessions").where("key", "=", key).execute();
  const scope = await lockScopeIfAny(db, userScope(owner));
  if (!scope) return;
  await deletePassages(scope, "origin", [key], SPOKEN_KINDS);
  const quoting = await db
    .selectFrom("sessions")
    .innerJoin("quotes", "quotes.session", "sessions.key")
    .select("sessions.key")
    .distinct()
    .where("sessions.owner", "=", owner)
    .where("quotes.kind", "=", "session")
    .where("quotes.origin", "=", id)
    .execute();
  await discardCalls(db, quoting);
}

export async function deleteSession(
  store: Store,
  name: SessionName,
  facts?: boolean,
  deadline?: number,
): Promise<void> {
  const itsFacts = async (db: Db): Promise<Stored[]> => {
    const keys = facts ? (await withDescendants(db, name)).map(({ key }) => key) : [];
    return keys.length > 0 ? factsOnlyFrom(db, name.user, keys) : [];
  };
  const work = async (db: Db, forget: Forget): Promise<void> => {
    await forget(await itsFacts(db));
    for (const row of await withDescendants(db, name)) {
      await deleteWithCopies(db, row);
      if (row.id !== name.id) await recordRemoval(db, name.user, sessionSubject(row.id));
    }
    // Even without a row, since the session's first write may be under way in another process.
    await recordRemoval(db, name.user, sessionSubject(name.id));
  };
  return forgetting(store, userScope(name.user), await store.read(itsFacts, { deadline }), work, { deadline });
}

/** Says whether the session was still idle. A call that is under way on it shows that it is wanted, and so starts it anew. */
export function deleteIfIdle(store: Store, name: SessionName, idleSince: number): Promise<boolean> {
  return removeFrom(store, name.user, async (db) => {
    const rows = await withDescendants(db, name);
    if (!rows[0] || rows[0].used_at >= idleSince) return false;
    for (const row of rows) await deleteWithCopies(db, row);
    await recordRemoval(db, name.user, REMOVED.idleSessions);
    return true;
  });
}

/** How much an erasure found. Facts that were over count too. */
export interface Erased {
  facts: number;
  sessions: number;
}

/** The shared scopes in which a user has written, each with those facts. Locked in this order, they cannot deadlock. */
export async function writtenBy(db: Db, user: string): Promise<(ScopeName & { facts: Stored[] })[]> {
  const written = db.selectFrom("facts").select("scope").where("writer", "=", maskOf(user));
  const found = [];
  for (const scope of await db.selectFrom("scopes").selectAll().where("key", "in", written).orderBy("key").execute()) {
    const own = scopeRows(db, "facts", scope.key).selectAll().where("writer", "=", maskOf(user));
    found.push({ ...scope, facts: (await own.orderBy("seq").execute()).map(factIn) });
  }
  return found;
}

export async function erase(store: Store, name: ScopeName): Promise<Erased> {
  const shared = await store.read(async (db) =>
    name.kind === "shared"
      ? readFacts(db, name, { history: true })
      : (await writtenBy(db, name.name)).flatMap(({ facts }) => facts),
  );
  return withReaders(store, shared, () => removeFrom(store, ownerOf(name), (db) => eraseIn(db, name)));
}

async function eraseIn(db: Db, name: ScopeName): Promise<Erased> {
  await recordRemoval(db, ownerOf(name), REMOVED.everything);
  const scope = await lockScopeIfAny(db, name);
  const facts = await readFacts(db, name, { history: true });
  if (name.kind === "shared") {
    // The scope's row stays with the ids of its facts, by which its readers know what to leave out.
    if (scope) await dropFacts(scope, facts);
    await scope?.delete("wordings").execute();
    return { facts: facts.length, sessions: 0 };
  }
  const sessions = await db.deleteFrom("sessions").where("owner", "=", name.name).returning("key").execute();
  if (scope) await db.deleteFrom("scopes").where("key", "=", scope.key).execute();
  for (const written of await writtenBy(db, name.name)) {
    await dropFacts(await lockScope(db, written), written.facts);
    facts.push(...written.facts);
  }
  return { facts: facts.length, sessions: sessions.length };
}

/** The users whom the proxy stored under this name and the hash of an API key. */
export async function namesakesOf(store: Store, user: string): Promise<string[]> {
  const ending = (column: string): RawBuilder<boolean> =>
    sql`${sql.ref(column)} like ${`%:${user.replace(/\\/g, "_")}`}`;
  const rows = await store.read((db) =>
    db
      .selectFrom("sessions")
      .select("owner")
      .where(ending("owner"))
      .union(db.selectFrom("scopes").select("name as owner").where("kind", "=", "user").where(ending("name")))
      .execute(),
  );
  return rows.map(({ owner }) => owner).filter((owner) => /^(?:[\da-f]{32}|anonymous):(.+)/s.exec(owner)?.[1] === user);
}
