// Joins the data of two names that are one person, as after a rotated API key.

import { describe, HoldallError } from "../../base/errors.ts";
import { lockScope, lockScopeIfAny, userScope } from "../passages/scopes.ts";
import { REMOVED, recordRemoval } from "../store/guard.ts";
import type { Store } from "../store/store.ts";
import { type Db, sessionsOf } from "../store/tables.ts";
import { writtenBy } from "./erase.ts";
import { type FactRecord, factColumns, readFacts, type Stored, sameTextHash } from "./fact.ts";
import { FactSet, supersede } from "./fact-set.ts";
import { discardCalls } from "./forget.ts";

export interface Merged {
  sessions: number;
  facts: number;
  /** The sessions whose id was taken, and what they are called now. */
  renamed: { from: string; to: string }[];
}

/** Adds a fact with its id and history. Of two values for one key a pinned one holds, and otherwise the later. */
function adopt(facts: FactSet, fact: FactRecord): Stored {
  const rival = facts.inSlot(factColumns(fact).slot);
  if (!rival || rival.id === fact.id) return facts.save(fact);
  const [older, newer] =
    (Number(rival.pinned) - Number(fact.pinned) || rival.at - fact.at) < 0 ? [rival, fact] : [fact, rival];
  if (sameTextHash(rival.text) === sameTextHash(fact.text) && !("seq" in fact))
    return facts.save({
      ...newer,
      id: rival.id,
      seq: rival.seq,
      onlyExtracted: rival.onlyExtracted && fact.onlyExtracted,
    });
  const ended = supersede(facts, older, newer);
  return older === fact ? ended : facts.save(fact);
}

async function moveSessions(db: Db, from: string, to: string): Promise<Pick<Merged, "sessions" | "renamed">> {
  const moving = await sessionsOf(db, from).execute();
  const theirs = new Set((await sessionsOf(db, to).execute()).map(({ id }) => id));
  const taken = new Set([...theirs, ...moving.map(({ id }) => id)]);
  const ids = new Map<string, string>();
  // A child's id begins with its lead's, so leads come first.
  for (const { key, id, lead } of moving.sort((a, b) => a.id.length - b.id.length)) {
    const newLead = lead === null ? null : (ids.get(lead) ?? lead);
    const wanted = (newLead ?? "") + id.slice(lead?.length ?? 0);
    const isTaken = (each: string): boolean => taken.has(each) && (each !== id || theirs.has(id));
    let free = wanted;
    for (let n = 2; isTaken(free); n++) free = `${wanted.slice(0, 250)}~${n}`;
    if (free !== id) ids.set(id, free);
    taken.add(free);
    await db
      .updateTable("sessions")
      .set({ owner: to, id: free, lead: newLead, indexed: 0 })
      .where("key", "=", key)
      .execute();
  }
  await discardCalls(db, moving);
  return { sessions: moving.length, renamed: [...ids].map(([from, to]) => ({ from, to })) };
}

async function moveFacts(db: Db, from: string, to: string, renamed: Merged["renamed"]): Promise<number> {
  const old = await lockScopeIfAny(db, userScope(from));
  if (!old) return 0;
  const scope = await lockScope(db, userScope(to));
  const moving = (await readFacts(db, old, { history: true })).sort((a, b) => a.seq - b.seq);
  const seqs = await FactSet.change(scope, (facts) => {
    const adopted = moving.map(({ seq, source: given, ...fact }) => {
      const session = typeof given === "object" && renamed.find((each) => each.from === given.session)?.to;
      return [seq, adopt(facts, { ...fact, source: session ? { ...given, session } : given }).seq] as const;
    });
    return new Map(adopted);
  });
  const sources = await old.select("sources").selectAll().execute();
  const relinked = sources.map((source) => ({ ...source, fact: seqs.get(source.fact) ?? 0 }));
  await scope.insert("sources", relinked, "skip");
  await scope.insert("forgotten", await old.select("forgotten").select("hash").execute(), "skip");
  await scope.append("wordings", await old.select("wordings").select(["at", "record"]).execute());
  await db.deleteFrom("scopes").where("key", "=", old.key).execute();
  return moving.length;
}

/** All of it or none. A call that is under way for `from` ends as after an erasure. */
export async function mergeUsers(store: Store, from: string, to: string): Promise<Merged> {
  if (from === to) throw new HoldallError("INVALID_OPTIONS", "The two users are the same. Give two names.");
  return store.write(async (db) => {
    for (const user of [from, to].sort()) await store.driver.lockUser(db, user, "exclusive");
    const moved = await moveSessions(db, from, to);
    let facts = await moveFacts(db, from, to, moved.renamed);
    for (const written of await writtenBy(db, from)) {
      const scope = await lockScope(db, written);
      await FactSet.change(scope, (set) => written.facts.map((fact) => adopt(set, { ...fact, author: to })));
      facts += written.facts.length;
    }
    if (moved.sessions + facts === 0)
      throw new HoldallError("NOT_FOUND", `Nothing is stored for the user ${describe(from)}.`);
    await recordRemoval(db, from, REMOVED.everything);
    // What `from` had forgotten now binds the calls of `to`.
    await recordRemoval(db, to, REMOVED.facts);
    return { ...moved, facts };
  });
}
