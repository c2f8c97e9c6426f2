// Forgetting removes a fact and every copy that Holdall made of it. Transcripts stay, and their copies are marked.

import { sql } from "kysely";
import { addTo } from "../../base/lists.ts";
import { chatMemoryOf, type SessionState } from "../log/records.ts";
import { type LockedScope, lockScope, type ScopeName, userScope } from "../passages/scopes.ts";
import { deletePassages, FACT_KINDS, SPOKEN_KINDS } from "../passages/write-passages.ts";
import { decode } from "../store/codec.ts";
import { REMOVED, recordRemoval, removeFrom } from "../store/guard.ts";
import type { Store } from "../store/store.ts";
import { type Db, whereIn } from "../store/tables.ts";
import { ownerOf, type Stored, sameTextHash } from "./fact.ts";
import { addMarks } from "./forgotten.ts";
import { keepWordings, markHolders } from "./late-copies.ts";
import { createSourceSearch, type Holders } from "./source-search.ts";
import { inFull, statingTest, wordingOf } from "./stating.ts";

export type Forget = (facts: readonly Stored[]) => Promise<void>;

/** Without its stored calls, a session's next request is a cut, with no old note or summary in it. */
export async function discardCalls(db: Db, sessions: readonly { key: number }[]): Promise<void> {
  const keys = sessions.map(({ key }) => key);
  const changed = { version: sql<number>`version + 1`, call_deletions: sql<number>`call_deletions + 1` };
  await whereIn(db.updateTable("sessions").set(changed), "key", keys);
  await whereIn(db.deleteFrom("calls"), "session", keys);
}

async function hideSources(scope: LockedScope, holders: Holders): Promise<void> {
  const said = await scope
    .select("passages")
    .innerJoin("entries", (join) =>
      join.onRef("entries.session", "=", "passages.origin").onRef("entries.seq", "=", "passages.place"),
    )
    .select(["passages.seq", "entries.hash"])
    .where("kind", "in", SPOKEN_KINDS)
    .execute();
  const hidden = said.filter(({ hash }) => holders.found.has(hash)).map(({ seq }) => seq);
  await deletePassages(scope, "seq", hidden, SPOKEN_KINDS);
  await markHolders(scope, holders);
}

/** Deletes facts. Their ids stay, by which notes and search results that quote them are known. */
export async function dropFacts(scope: LockedScope, facts: readonly Stored[]): Promise<void> {
  const [seqs, ids] = [facts.map(({ seq }) => seq), facts.map(({ id }) => id)];
  await whereIn(scope.delete("facts"), "seq", seqs);
  await deletePassages(scope, "origin", seqs, FACT_KINDS);
  await addMarks(scope, ids);
}

/** The facts that pass the test, those that a person edited into them, and withdrawn copies that could come back. */
export function withEarlierWordings(all: readonly Stored[], test: (fact: Stored) => boolean): Stored[] {
  const earlier = new Map<string | undefined, Stored[]>();
  for (const fact of all.filter(({ editedTo }) => editedTo)) addTo(earlier, fact.editedTo, fact);
  const facts = new Set(all.filter(test));
  // The loop also visits what it adds.
  for (const { id } of facts) for (const fact of earlier.get(id) ?? []) facts.add(fact);
  const texts = new Set([...facts].map(({ text }) => sameTextHash(text)));
  for (const fact of all) if (fact.withdrawn && texts.has(sameTextHash(fact.text))) facts.add(fact);
  return [...facts];
}

async function purgeSessions(db: Db, user: string, facts: readonly Stored[], holders: Holders): Promise<void> {
  const sessions = await db
    .updateTable("sessions")
    .set({ summary_after: 0, summary_error: null })
    .where("owner", "=", user)
    .returning(["key", "state"])
    .execute();
  const keys = sessions.map(({ key }) => key);
  await discardCalls(db, sessions);
  await whereIn(db.deleteFrom("summaries"), "session", keys);

  // A pin is the application's own, so it goes only if it is the fact itself.
  const repeats = holders.sparesUser
    ? (pin: string): boolean => facts.some(({ text }) => text === pin)
    : statingTest(facts.map(({ text }) => inFull(wordingOf(text))));
  const ids = new Set(facts.map(({ id }) => id));
  const cleaned = <T extends Pick<SessionState, "memory" | "pins">>(holder: T): T => {
    const { memory, pins } = holder;
    return {
      ...holder,
      pins: pins.filter(({ text }) => !repeats(text)),
      memory: memory && chatMemoryOf((field) => memory[field].filter((item) => !holders.states(item))),
    };
  };
  for (const { key, state } of sessions) {
    const old = decode<SessionState>(state);
    const shown = old.shown?.filter((id) => !ids.has(id));
    const next = JSON.stringify({ ...cleaned(old), shown, checkpoints: old.checkpoints.map(cleaned) });
    if (next !== state) await db.updateTable("sessions").set({ state: next }).where("key", "=", key).execute();
  }
}

/**
 * A removal whose `work` may forget facts. The user's transcripts are searched for the `expected` ones first, without
 * holding up any writer. If the work then forgets others, those are searched for inside its transaction.
 * A reader was only shown the facts, and nobody else may take away what that user said.
 */
export async function forgetting<T>(
  store: Store,
  name: ScopeName,
  expected: readonly Stored[],
  work: (db: Db, forget: Forget) => Promise<T>,
  { isReader = false, deadline }: { isReader?: boolean; deadline?: number | undefined } = {},
): Promise<T> {
  const isShared = name.kind === "shared";
  const search = createSourceSearch(name.name, isReader);
  if (!isShared && expected.length > 0) await search(expected, (query) => store.read(query));

  async function forget(db: Db, facts: readonly Stored[]): Promise<void> {
    if (facts.length === 0) return;
    const scope = await lockScope(db, name);
    const found = isShared ? undefined : await search(facts, (query) => query(db));
    await dropFacts(scope, facts);
    await keepWordings(scope, facts);
    await recordRemoval(db, ownerOf(name), REMOVED.facts);
    if (!found) return;
    await hideSources(scope, found.holders);
    // A message that a fact came from may since have left with its session, and may be sent again.
    await addMarks(scope, [...found.sources]);
    await purgeSessions(db, name.name, facts, found.holders);
  }
  return withReaders(store, isShared ? expected : [], () =>
    removeFrom(store, ownerOf(name), (db) => work(db, (facts) => forget(db, facts)), deadline),
  );
}

/** Has each user whose model was shown any of these shared facts forget those, in replies, results and summaries. */
async function forgetInReaders(store: Store, facts: readonly Stored[]): Promise<void> {
  const byId = new Map(facts.map((fact) => [fact.id, fact]));
  const readers = new Map<string, Set<Stored>>();
  const showing = (db: Db, after: number) =>
    db
      .selectFrom("sessions")
      .select(["key", "owner", "state"])
      .where("key", ">", after)
      .where("state", "like", '%"shown"%');
  for (let after = 0; after >= 0 && byId.size > 0; ) {
    const page = await store.read((db) => showing(db, after).orderBy("key").limit(500).execute());
    for (const { owner, state } of page)
      for (const fact of (decode<SessionState>(state).shown ?? []).flatMap((id) => byId.get(id) ?? []))
        readers.set(owner, (readers.get(owner) ?? new Set<Stored>()).add(fact));
    after = page.at(-1)?.key ?? -1;
  }
  for (const [user, shown] of readers) {
    // In the user's own scope, their numbers would be those of other facts.
    const copies = [...shown].map((fact) => ({ ...fact, seq: 0 }));
    const isReader = copies.some(({ author }) => author !== user);
    await forgetting(store, userScope(user), copies, (_, forget) => forget(copies), { isReader });
  }
}

/** Readers forget before the removal, so that one which fails can be repeated, and after it, if they read meanwhile. */
export async function withReaders<T>(store: Store, shared: readonly Stored[], removal: () => Promise<T>): Promise<T> {
  await forgetInReaders(store, shared);
  const removed = await removal();
  await forgetInReaders(store, shared);
  return removed;
}
