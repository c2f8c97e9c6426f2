// Embeds passages after they are stored, so that an embedder that fails loses no write: the next search catches up.

import { LRUCache } from "lru-cache";
import { describe, HoldallError, modelFailed } from "../../base/errors.ts";
import { dig } from "../../base/json/object.ts";
import type { Progress } from "../../base/progress.ts";
import { codePointStart } from "../../base/text/boundary.ts";
import type { Warning } from "../../base/warnings.ts";
import { dot, type Embedder, unitVectors } from "../../core/search/embedder.ts";
import { fingerprint } from "../log/identity.ts";
import { decode } from "../store/codec.ts";
import { type Guard, untilErased } from "../store/guard.ts";
import type { Store } from "../store/store.ts";
import { batches, type Db, type ScopeRow, scopeRows } from "../store/tables.ts";
import type { InTime } from "../waiting.ts";
import { lockScopeIfAny } from "./scopes.ts";
import { embeddedText, type PassageRecord } from "./write-passages.ts";

export type Warn = (warning: Warning) => void;

/** How work that returns no report of its own is heard from. */
export interface Observer {
  onWarning: Warn;
  onProgress(progress: Progress): void;
}

/** Hosted embedders refuse longer input. */
const MOST_CHARACTERS = 4000;
/** A refused text is halved until it is this short. Any model has room for so much. */
const LEAST_CHARACTERS = 200;
/** An embedder that works at all accepts this. */
const PROBE = "test";
/** What servers answer to a text that they cannot take. Ollama and llama.cpp use 500 for one that is too long. */
const REFUSING: readonly unknown[] = [400, 413, 422, 500];

interface Embedding {
  as: Parameters<Embedder["embed"]>[1];
  /** With this, a text that is refused at any length gets a vector of zeros, which is like nothing, and does not fail. */
  onRefused?: (position: number, error: HoldallError) => void;
  signal?: AbortSignal | undefined;
}

const cutTo = (text: string, length: number): string => text.slice(0, codePointStart(text, length)).toWellFormed();

/** A rate limit or a bad key is no fault of the text. An error with no status may be. */
function mayBeRefusal({ cause }: HoldallError): boolean {
  const status = dig(cause, "status") ?? dig(cause, "statusCode");
  return status === undefined || REFUSING.includes(status);
}

/** Tells a text that the embedder refuses from an embedder that is down. It fails only with `MODEL_FAILED`. */
function guardedEmbedder(model: Embedder, inTime: InTime) {
  /** It returns the error where the texts may be to blame, and throws any other. */
  async function attempt(texts: string[], { as, signal }: Embedding): Promise<Float32Array[] | HoldallError> {
    try {
      return await inTime(() => unitVectors(model, texts, as), signal);
    } catch (error) {
      if (!(error instanceof HoldallError)) throw modelFailed("The embedder", error);
      if (mayBeRefusal(error)) return error;
      throw error;
    }
  }

  /** What is refused is halved: a batch until a text stands alone, and then that text. `first` is its position among all. */
  return async function embed(given: string[], how: Embedding, first = 0): Promise<Float32Array[]> {
    const texts = given.map((text) => cutTo(text, MOST_CHARACTERS));
    const result = await attempt(texts, how);
    if (!(result instanceof HoldallError)) return result;
    const [text = ""] = texts;
    const isLeast = texts.length === 1 && text.length <= LEAST_CHARACTERS;
    if (isLeast && !how.onRefused) throw result;
    const probed = await attempt([PROBE], how);
    if (probed instanceof HoldallError) throw result;
    if (isLeast) {
      how.onRefused?.(first, result);
      return [new Float32Array(probed[0]?.length ?? 0)];
    }
    if (texts.length === 1) return embed([cutTo(text, Math.floor(text.length / 2))], how, first);
    const half = Math.ceil(texts.length / 2);
    return [...(await embed(texts.slice(0, half), how, first)), ...(await embed(texts.slice(half), how, first + half))];
  };
}

const BATCH = 64;
const NEAREST = 400;
const MOST_UNSTORED_BYTES = 32 * 2 ** 20;

export type Vectors = ReturnType<typeof createVectors>;

export function createVectors(store: Store, model: Embedder, observer: Observer, inTime: InTime) {
  const embedder = fingerprint(model.id);
  const embed = guardedEmbedder(model, inTime);
  const embedQuery = async (query: string, signal?: AbortSignal): Promise<Float32Array> =>
    (await embed([query], { as: "query", signal }))[0] as Float32Array;
  const updates = new Map<number, Promise<void>>();

  /** Embeds what a scope has gained, after any update under way. A query may have shown the vectors' present length. */
  function update(scope: ScopeRow, dimensions?: number, warn = observer.onWarning): Promise<void> {
    const next = (updates.get(scope.key) ?? Promise.resolve())
      .then(async () => {
        if (dimensions) await discardOtherLengths(scope, dimensions, warn);
        await catchUp(scope, warn);
      })
      .finally(() => updates.get(scope.key) === next && updates.delete(scope.key));
    updates.set(scope.key, next);
    return next;
  }

  function nearest(scope: ScopeRow, vector: Float32Array, among?: ReadonlySet<number>): Promise<Map<number, number>> {
    return store.read(() => store.driver.vectors.nearest({ scope, embedder, vector, limit: NEAREST, among }));
  }

  const storedIn = (db: Db, scope: ScopeRow) => scopeRows(db, "vectors", scope.key).where("embedder", "=", embedder);

  /**
   * A server that is restarted with another model keeps its id, and the length of its vectors is the only sign.
   * Passages are embedded in order, so if any has another length, the first or the last does.
   */
  async function discardOtherLengths(scope: ScopeRow, dimensions: number, warn: Warn): Promise<void> {
    const lengthAt = async (end: "asc" | "desc"): Promise<number> => {
      const row = await store.read((db) =>
        storedIn(db, scope).select("vector").orderBy("seq", end).limit(1).executeTakeFirst(),
      );
      return row ? store.driver.vectors.decode(row.vector).length : dimensions;
    };
    const other = [await lengthAt("asc"), await lengthAt("desc")].find((length) => length !== dimensions);
    if (other === undefined) return;
    await store.write(async (db) => {
      const locked = await lockScopeIfAny(db, scope);
      await locked?.delete("vectors").where("embedder", "=", embedder).execute();
      await locked?.markChanged();
    });
    warn({
      code: "EMBEDDER_CHANGED",
      message: `The vectors of the embedder ${describe(model.id)} had ${other} numbers and now have ${dimensions}, so the passages are embedded again. Give each model an id of its own.`,
    });
  }

  /** A passage may be replaced or deleted while the embedder works, and then gets no vector. */
  async function embedBatch(scope: ScopeRow, seqs: number[], writer: Guard | Store, warn: Warn): Promise<void> {
    const stillThere = (db: Db): Promise<{ seq: number; record: string }[]> =>
      scopeRows(db, "passages", scope.key).select(["seq", "record"]).where("seq", "in", seqs).execute();
    const rows = await store.read(stillThere);
    if (rows.length === 0) return;
    const records = rows.map(({ record }) => decode<PassageRecord>(record));
    const onRefused = (i: number, error: HoldallError): void => {
      const message = `The passage ${describe(records[i]?.id)} is found by its words alone. ${error.message}`;
      warn({ code: "PASSAGE_NOT_EMBEDDED", message });
    };
    const vectors = await embed(records.map(embeddedText), { as: "passage", onRefused });
    const bySeq = new Map(rows.map(({ seq }, i) => [seq, store.driver.vectors.encode(vectors[i] as Float32Array)]));
    await writer.write(async (db) => {
      const locked = await lockScopeIfAny(db, scope);
      const values = (await stillThere(db)).map(({ seq }) => ({ seq, embedder, vector: bySeq.get(seq) ?? [] }));
      await locked?.insert("vectors", values, "skip");
    });
  }

  /** Passages are embedded in order, so the last vector shows how far this embedder has come. */
  async function catchUp(scope: ScopeRow, warn: Warn): Promise<void> {
    const waiting = await store.read(async (db) => {
      const last = await storedIn(db, scope).select("seq").orderBy("seq", "desc").limit(1).executeTakeFirst();
      return scopeRows(db, "passages", scope.key)
        .select("seq")
        .where("seq", ">", last?.seq ?? 0)
        .orderBy("seq")
        .execute();
    });
    for (let done = 0; done < waiting.length; done += BATCH) {
      const seqs = waiting.slice(done, done + BATCH).map(({ seq }) => seq);
      const run = (writer: Guard | Store): Promise<void> => embedBatch(scope, seqs, writer, warn);
      await (scope.kind === "user" ? untilErased(store, { user: scope.name }, run) : run(store));
      observer.onProgress({ task: "embedding", done: done + seqs.length, total: waiting.length });
    }
  }

  const unstored = new LRUCache<string, Float32Array>({
    maxSize: MOST_UNSTORED_BYTES,
    sizeCalculation: (vector, text) => vector.byteLength + 2 * text.length + 1,
  });

  /** How like a query each of some texts is. They belong to no scope, so their vectors are only kept in memory. */
  async function compare(query: string, texts: readonly string[]): Promise<number[]> {
    const asked = await embedQuery(query);
    const vectors = new Map(texts.map((text) => [text, unstored.get(text)]));
    const missing = [...vectors.keys()].filter((text) => vectors.get(text)?.length !== asked.length);
    for (const batch of batches(missing, BATCH)) {
      for (const [i, vector] of (await embed(batch, { as: "passage", onRefused: () => {} })).entries()) {
        vectors.set(batch[i] as string, vector);
        unstored.set(batch[i] as string, vector);
      }
    }
    return texts.map((text) => dot(asked, vectors.get(text) as Float32Array));
  }

  return { update, embedQuery, nearest, compare };
}
