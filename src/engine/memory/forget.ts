// Forgetting removes a fact and every copy that Holdall made of it. Transcripts stay.
import { sql } from "kysely";
import { createTermHasher, queryTerms } from "../../core/search/term-hashes.ts";
import { type ChatMemory, chatMemoryOf, type SessionState } from "../log/records.ts";
import { deletePassages, FACT_KINDS, type PassageRecord, SPOKEN_KINDS } from "../passages/write-passages.ts";
import { decode } from "../store/codec.ts";
import { batches, type Db, insertMissing, scopeRows } from "../store/tables.ts";
import { discardCalls } from "./delete-sessions.ts";
import type { Stored } from "./write-fact.ts";

/** A text with this share of a fact's words is taken to state it. Hiding too much is the lesser harm. */
const STATING_SHARE = 0.6;

function statingTest(facts: readonly Stored[]): (text: string) => boolean {
  const termsOf = createTermHasher();
  // Extracted facts speak of "the user", which the user never does.
  const wordsOfFacts = facts.map(({ text }) => [...new Set(queryTerms(text.replace(/\b(the )?user('s)?\b/gi, "")))]);
  return (text) => {
    const terms = new Set(termsOf(text));
    return wordsOfFacts.some(
      (words) => words.length > 0 && words.filter((word) => terms.has(word)).length >= words.length * STATING_SHARE,
    );
  };
}

/** Hides the entries that stated the facts, and the replies to them, which often repeat them in other words. */
async function hideSources(db: Db, scope: number, facts: readonly Stored[]): Promise<void> {
  const rows = await scopeRows(db, "passages", scope)
    .select(["seq", "origin", "record"])
    .where("kind", "in", SPOKEN_KINDS)
    .execute();
  const said = rows.map(({ seq, origin, record }) => ({ seq, origin, ...decode<PassageRecord>(record) }));
  const states = statingTest(facts);
  const hashes = new Set(facts.flatMap(({ statedIn = [] }) => statedIn));
  const sources = said.filter((passage) => hashes.has(passage.said?.hash ?? "") || states(passage.text));
  const replies = new Set(
    sources
      .filter(({ source }) => source === "user")
      .map(({ origin, said }) => `${origin} ${(said?.position ?? 0) + 1}`),
  );
  const isReply = (passage: (typeof said)[number]): boolean =>
    passage.source === "assistant" && replies.has(`${passage.origin} ${passage.said?.position}`);
  for (const passage of [...sources, ...said.filter(isReply)]) hashes.add(passage.said?.hash ?? "");

  const hidden = said.filter((passage) => hashes.has(passage.said?.hash ?? "")).map(({ seq }) => seq);
  await deletePassages(db, scope, "seq", hidden, SPOKEN_KINDS);
  const forgotten = [...hashes].map((hash) => ({ scope, hash }));
  await insertMissing(db, "forgotten", forgotten);
}

async function purgeSessions(db: Db, user: string, facts: readonly Stored[]): Promise<void> {
  const sessions = await db
    .updateTable("sessions")
    .set({ purges: sql<number>`purges + 1`, summary_after: 0, summary_error: null })
    .where("owner", "=", user)
    .returning(["key", "state"])
    .execute();
  const keys = sessions.map(({ key }) => key);
  await discardCalls(db, keys);
  for (const batch of batches(keys)) await db.deleteFrom("summaries").where("session", "in", batch).execute();

  const states = statingTest(facts);
  const cleaned = <T extends { memory?: ChatMemory | undefined }>({ memory, ...holder }: T): T =>
    ({ ...holder, memory: memory && chatMemoryOf((field) => memory[field].filter((item) => !states(item))) }) as T;
  for (const { key, state } of sessions.filter(({ state }) => state.includes('"memory":'))) {
    const old = decode<SessionState>(state);
    const next = JSON.stringify({ ...cleaned(old), checkpoints: old.checkpoints.map(cleaned) });
    await db.updateTable("sessions").set({ state: next }).where("key", "=", key).execute();
  }
}

/** Takes a locked scope whose conversations are indexed. */
export async function forgetFacts(db: Db, scope: number, user: string, facts: readonly Stored[]): Promise<void> {
  if (facts.length === 0) return;
  const seqs = facts.map(({ seq }) => seq);
  for (const batch of batches(seqs))
    await db.deleteFrom("facts").where("scope", "=", scope).where("seq", "in", batch).execute();
  await deletePassages(db, scope, "origin", seqs, FACT_KINDS);
  await hideSources(db, scope, facts);
  await purgeSessions(db, user, facts);
}
