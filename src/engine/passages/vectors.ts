// Embeds passages after they are stored, so that an embedder that fails loses no write: the next search catches up.

import { HoldallError, modelFailed } from "../../base/errors.ts";
import { codePointStart } from "../../base/text/boundary.ts";
import { type Embedder, unitVectors } from "../../core/search/embedder.ts";
import { inTime } from "../llm/llm.ts";
import { fingerprint } from "../log/identity.ts";
import { decode } from "../store/codec.ts";
import { Guard, unlessErased } from "../store/guard.ts";
import type { Store } from "../store/store.ts";
import { type Db, insertMissing, type ScopeRow, scopeRows } from "../store/tables.ts";
import type { Observer } from "./observer.ts";
import { lockScopeIfAny } from "./scopes.ts";
import { embeddedText, type PassageRecord } from "./write-passages.ts";

const BATCH = 64;
const NEAREST = 400;
/** Hosted embedders refuse longer input. */
const MOST_CHARACTERS = 4000;

export type Vectors = ReturnType<typeof createVectors>;

export function createVectors(
  store: Store,
  model: Embedder,
  observer: Observer,
  timeoutMs: number,
  closing: AbortSignal,
) {
  const embedder = fingerprint(model.id);
  const updates = new Map<number, Promise<void>>();

  /** Embeds what a scope has gained, after any update already under way. */
  function update(scope: ScopeRow): Promise<void> {
    const next = (updates.get(scope.key) ?? Promise.resolve())
      .then(() => catchUp(scope))
      .finally(() => updates.get(scope.key) === next && updates.delete(scope.key));
    updates.set(scope.key, next);
    return next;
  }

  async function embedQuery(query: string, signal?: AbortSignal): Promise<Float32Array> {
    return (await embed([query], "query", signal))[0] as Float32Array;
  }

  function nearest(scope: ScopeRow, vector: Float32Array, among?: ReadonlySet<number>): Promise<Map<number, number>> {
    return store.read(() => store.driver.vectors.nearest({ scope, embedder, vector, limit: NEAREST, among }));
  }

  function embed(texts: string[], as: "query" | "passage", signal?: AbortSignal): Promise<Float32Array[]> {
    const cut = texts.map((text) => text.slice(0, codePointStart(text, MOST_CHARACTERS)).toWellFormed());
    return inTime(() => unitVectors(model, cut, as), timeoutMs, [closing, signal]).catch((cause: unknown) => {
      throw cause instanceof HoldallError ? cause : modelFailed("The embedder", cause);
    });
  }

  /** A passage may be replaced or deleted while the embedder works, and then gets no vector. */
  async function embedBatch(scope: ScopeRow, seqs: number[], writer: Guard | Store): Promise<void> {
    const stillThere = (db: Db): Promise<{ seq: number; record: string }[]> =>
      scopeRows(db, "passages", scope.key).select(["seq", "record"]).where("seq", "in", seqs).execute();
    const rows = await store.read(stillThere);
    if (rows.length === 0) return;
    const texts = rows.map(({ record }) => embeddedText(decode<PassageRecord>(record)));
    const vectors = await embed(texts, "passage");
    const bySeq = new Map(rows.map(({ seq }, i) => [seq, store.driver.vectors.encode(vectors[i] as Float32Array)]));
    await writer.write(async (db) => {
      await lockScopeIfAny(db, scope);
      const values = (await stillThere(db)).map(({ seq }) => ({
        scope: scope.key,
        seq,
        embedder,
        vector: bySeq.get(seq) ?? [],
      }));
      await insertMissing(db, "vectors", values);
    });
  }

  /** Passages are embedded in order, so the last vector shows how far this embedder has come. */
  async function catchUp(scope: ScopeRow): Promise<void> {
    const waiting = await store.read(async (db) => {
      const own = scopeRows(db, "vectors", scope.key).where("embedder", "=", embedder);
      const last = await own.select("seq").orderBy("seq", "desc").limit(1).executeTakeFirst();
      return scopeRows(db, "passages", scope.key)
        .select("seq")
        .where("seq", ">", last?.seq ?? 0)
        .orderBy("seq")
        .execute();
    });
    for (let done = 0; done < waiting.length; done += BATCH) {
      const seqs = waiting.slice(done, done + BATCH).map(({ seq }) => seq);
      if (scope.kind === "user") {
        const guard = await Guard.begin(store, { user: scope.name });
        await guard.redoing(() => embedBatch(scope, seqs, guard)).catch(unlessErased);
      } else await embedBatch(scope, seqs, store);
      observer.onProgress({ task: "embedding", done: done + seqs.length, total: waiting.length });
    }
  }

  return { update, embedQuery, nearest };
}
