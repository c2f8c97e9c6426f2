// Brings a user's memory into line when a session goes over to another branch.

import { sql } from "kysely";
import { addTo } from "../../base/lists.ts";
import { KEPT } from "../log/branches.ts";
import type { Link, Log } from "../log/log.ts";
import { type LockedScope, lockScopeIfAny, scopeKey, userScope } from "../passages/scopes.ts";
import { batches, type Db, type RowOf, scopeRows, sessionRows, whereIn } from "../store/tables.ts";
import { factColumns, factIn, readFacts, type Stored } from "./fact.ts";
import { FactSet, supersede } from "./fact-set.ts";
import { readForgotten } from "./forgotten.ts";

/** Its key may have had another value since, from another conversation. Then the later of the two holds. */
function reinstate(facts: FactSet, ended: Stored): void {
  const fact = { ...ended, supersededAt: undefined, withdrawn: undefined };
  const holder = facts.inSlot(factColumns(fact).slot);
  if (holder && (holder.pinned || holder.at >= fact.at)) return void supersede(facts, fact, holder);
  if (holder) supersede(facts, holder, fact);
  facts.save(fact);
}

/** Works out which facts are current, once messages behind some have been edited away or have come back. */
async function settleFacts(scope: LockedScope): Promise<void> {
  const before = await readFacts(scope.db, scope, { history: true });
  const byId = new Map(before.map((fact) => [fact.id, fact]));
  const sources = new Map<number, RowOf<"sources">[]>();
  for (const source of await scope.select("sources").selectAll().execute()) addTo(sources, source.fact, source);
  const forgotten = await readForgotten(scope.db, scope.name);

  const sourcesOf = ({ seq }: Stored): RowOf<"sources">[] => sources.get(seq) ?? [];
  const isWithdrawn = (fact: Stored): boolean =>
    fact.onlyExtracted === true && !sourcesOf(fact).some(({ kept, retracts }) => kept && !retracts);

  /** No kept message retracted it, and no later value stands. One that was withdrawn passes the question on to its successors. */
  function holds(fact: Stored): boolean {
    // The loop also visits what it adds.
    const chain = new Set([fact]);
    for (const link of chain) {
      if (sourcesOf(link).some(({ kept, retracts }) => kept && retracts)) return false;
      for (const successor of (link.supersededBy ?? []).map((id) => byId.get(id))) {
        // Forgetting a value does not make the one before it true again.
        if (!successor || !isWithdrawn(successor)) return false;
        chain.add(successor);
      }
    }
    return !isWithdrawn(fact);
  }

  /** Not a fact that a person edited, or that was imported as history. */
  function mayReturn(fact: Stored): boolean {
    if (fact.editedTo) return false;
    // Its message may also have stated a fact that has been forgotten since, which may be this one in other words.
    if (fact.withdrawn) return !sourcesOf(fact).some(({ hash }) => forgotten.has(hash));
    return Boolean(fact.supersededBy?.length) || sourcesOf(fact).some(({ retracts }) => retracts);
  }

  await FactSet.change(scope, (facts) => {
    for (const fact of before)
      if (fact.supersededAt === undefined && !fact.pinned && !holds(fact))
        facts.save({ ...fact, supersededAt: Date.now(), withdrawn: isWithdrawn(fact) || undefined });
    for (const fact of before)
      if (fact.supersededAt !== undefined && mayReturn(fact) && holds(fact)) reinstate(facts, fact);
  });
}

/** A message still stands if a fork, or any other session, keeps it. Entries that are `leaving` do not count. */
async function editedAway(
  db: Db,
  user: string,
  hashes: readonly string[],
  isLeaving: (entry: { session: number; seq: number }) => boolean = () => false,
): Promise<Set<string>> {
  const gone = new Set(hashes);
  const kept = db
    .selectFrom("sessions")
    .innerJoin("entries", "entries.session", "sessions.key")
    .select(["entries.session", "entries.seq", "entries.hash"])
    .where("sessions.owner", "=", user)
    .where("sessions.lead", "is", null)
    .where("entries.abandoned", "in", KEPT);
  for (const entry of await whereIn(kept, "entries.hash", [...gone])) if (!isLeaving(entry)) gone.delete(entry.hash);
  return gone;
}

/** Looks again at the facts that came from a session's entries after `after`. */
export async function reviewSources(scope: LockedScope, session: number, after: number): Promise<void> {
  const { db } = scope;
  const logged = sessionRows(db, "entries", session).select("hash").where("seq", ">", after);
  const sources = await scope.select("sources").selectAll().where("hash", "in", logged).execute();
  const hashes = sources.map(({ hash }) => hash);
  const gone = await editedAway(db, scope.name, hashes);
  const changed = sources.filter(({ hash, kept }) => Boolean(kept) === gone.has(hash));
  const flipped = changed.map((source) => ({ ...source, kept: Number(!source.kept) }));
  await scope.insert("sources", flipped, ["scope", "fact", "hash"]);
  if (changed.length > 0) await settleFacts(scope);
}

/** The ids of the facts that would be withdrawn if these entries were edited away. */
export async function factsRestingOn(db: Db, { name, key }: Log, links: readonly Link[]): Promise<Set<string>> {
  const ids = new Set<string>();
  const scope = await scopeKey(db, userScope(name.user));
  const seqs = new Set(links.map(({ seq }) => seq));
  const stating = scopeRows(db, "sources", scope).where("kept", "=", 1).where("retracts", "=", 0);
  for (const batch of batches(links.map(({ hash }) => hash))) {
    const touched = stating.select("fact").where("hash", "in", batch);
    const sources = await stating.select(["fact", "hash"]).where("fact", "in", touched).execute();
    const hashes = sources.map(({ hash }) => hash);
    const gone = await editedAway(db, name.user, hashes, ({ session, seq }) => session === key && seqs.has(seq));
    const vouched = new Set(sources.filter(({ hash }) => !gone.has(hash)).map(({ fact }) => fact));
    for (const fact of await scopeRows(db, "facts", scope).selectAll().where("seq", "in", touched).execute())
      if (!vouched.has(fact.seq) && factIn(fact).onlyExtracted) ids.add(factIn(fact).id);
  }
  return ids;
}

/** Has search and facts follow a session whose entries after `unchanged` have changed their standing. */
export async function followBranch(db: Db, key: number, unchanged: number): Promise<void> {
  const session = await db
    .updateTable("sessions")
    .set({ indexed: sql<number>`case when indexed < ${unchanged} then indexed else ${unchanged} end` })
    .where("key", "=", key)
    .returningAll()
    .executeTakeFirstOrThrow();
  // The user's first extraction may have made the scope while this waited for the session.
  const scope = await lockScopeIfAny(db, userScope(session.owner));
  if (scope) await reviewSources(scope, key, unchanged);
}
