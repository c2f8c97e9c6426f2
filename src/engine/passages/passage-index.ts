import { describe, HoldallError } from "../../base/errors.ts";
import { notify } from "../../base/observers.ts";
import { headAndTail } from "../../base/text/boundary.ts";
import { dateIn } from "../../base/text/day.ts";
import { checkedLanguage, type Language, languagesAmong } from "../../core/search/languages.ts";
import type { Passage } from "../../core/search/passage.ts";
import { readQuery, withForms } from "../../core/search/query.ts";
import { rank } from "../../core/search/rank.ts";
import { bestOf, CANDIDATES } from "../../core/search/select.ts";
import { MOST_QUERY_CHARACTERS } from "../../core/search/terms.ts";
import type { DocumentMetadata } from "../documents/metadata.ts";
import { documentsWhere } from "../documents/stored-documents.ts";
import type { EngineOptions } from "../options.ts";
import { decode } from "../store/codec.ts";
import { Queues } from "../store/patience.ts";
import type { Store } from "../store/store.ts";
import { type ScopeRow, scopeRows, whereIn } from "../store/tables.ts";
import type { InTime } from "../waiting.ts";
import { guardedReranker } from "./reranker.ts";
import { findScope, type ScopeName } from "./scopes.ts";
import { Shelf, type Shelved, WordLists } from "./shelf.ts";
import { createVectors, type Observer, type Vectors, type Warn } from "./vectors.ts";
import { type Found, KIND, type PassageRecord, wordsOnly } from "./write-passages.ts";

export interface Search {
  scopes: readonly ScopeName[];
  query: string;
  /** What the conversation was about. Among the passages that match the query, those that match this too rank higher. */
  background?: string | undefined;
  /** The most tokens that will be chosen, which decides how many candidates are worth reading. */
  budget: number;
  include?: (passage: Shelved) => boolean;
  /** Only documents with this metadata are ranked, by words and by meaning. */
  where?: DocumentMetadata | undefined;
  /** The moment by which facts have aged or expired. */
  now?: number | undefined;
  /** Changes the passages' scores in place, before the best are picked. With it, the query may be empty. */
  rescore?: ((scores: Float64Array, passages: readonly Shelved[]) => void) | undefined;
  /** The query has the name of a month but means none, so the passages are ranked without their dates. */
  ignoresDates?: boolean;
  /** Leaves out the engine's reranker, for a search that is only one input to another choice. */
  skipsReranker?: boolean;
  warn?: Warn;
  /** Aborts the embedding of the query, and the reranker. Passages are embedded for every caller, so that goes on. */
  signal?: AbortSignal | undefined;
}

/** The passages of a scope that `where` lets a search see. */
interface Pool {
  scope: ScopeRow;
  passages: readonly Shelved[];
  /** Their `seq`, unless they are the whole scope. */
  among?: Set<number>;
}

/** A remembered fact outranks talk about it, and a model's long answers are mostly general advice. */
const WEIGHTS = { fact: 1.5, longAnswer: 0.45 };
/** A fact's rank falls by half of `most` in each half-life. */
const DECAY = { most: 0.4, halfLifeMs: 180 * 86_400_000 };
/** What a passage gains, at most, for matching the background. */
const BACKGROUND = 0.6;
const SMALLEST_PASSAGE_TOKENS = 20;
const MOST_CANDIDATES = 2000;

function weightOf({ kind, at }: Shelved, now: number): number {
  if (kind === KIND.fact)
    return WEIGHTS.fact * (1 - DECAY.most * (1 - 2 ** (-Math.max(0, now - at) / DECAY.halfLifeMs)));
  return kind === KIND.pinnedFact ? WEIGHTS.fact : kind === KIND.longAnswer ? WEIGHTS.longAnswer : 1;
}

/** A question ends its sentence, unlike the ? of a URL or of code. */
const QUESTION = /(?<=^|\n|[.!?] |[。！？])[^\n.!?。！？]{3,300}(?:[?؟](?=\s|$)|？)/g;
const MOST_QUESTIONS = 3;
const LONGEST_REQUEST = 300;

/**
 * What is searched for of a text that is too long to read whole. It is mostly a paste, and what the user wants stands
 * before it, after it, or in a question. That comes first, since an embedder reads only a query's start.
 */
function withinQueryLimit(text: string): string {
  if (text.length <= MOST_QUERY_CHARACTERS) return text;
  const questions = (text.match(QUESTION) ?? []).slice(-MOST_QUESTIONS);
  const lines = text.trim().split("\n");
  const ends = [lines.at(-1) ?? "", lines[0] ?? ""].filter(({ length }) => length <= LONGEST_REQUEST);
  const asked = [...new Set([...questions, ...ends])].join("\n");
  return `${asked}\n${headAndTail(text, MOST_QUERY_CHARACTERS - asked.length - 2, () => "\n")}`;
}

const NO_PRIORS = { weightOf: () => 1, similarityOf: () => undefined };

function favour(scores: Float64Array, byBackground: Float64Array): void {
  const best = byBackground.reduce((most, score) => Math.max(most, score), 0) || 1;
  for (const [i, score] of byBackground.entries()) (scores[i] as number) *= 1 + (BACKGROUND * score) / best;
}

/** The stored passages of one engine, and the one search that memory, documents and recall share. */
export class PassageIndex {
  readonly store: Store;
  readonly observer: Observer;
  readonly vectors: Vectors | undefined;
  /** Where the users' days begin and end. */
  readonly timeZone: string;
  /** That of a query which is too short to tell. */
  readonly language: Language | undefined;
  /** One indexing at a time for each user, so that searches that come together do it once. */
  readonly indexing = new Queues();
  readonly #shelf = new Shelf();
  readonly #wordLists = new WordLists();
  readonly #rerank: ReturnType<typeof guardedReranker> | undefined;

  constructor(store: Store, options: EngineOptions, inTime: InTime) {
    const { embedder, reranker, timeZone = "UTC", language, onWarning, onProgress } = options;
    this.store = store;
    this.observer = {
      onWarning: (warning) => notify("onWarning", onWarning, warning),
      onProgress: (progress) => notify("onProgress", onProgress, progress),
    };
    this.vectors = embedder && createVectors(store, embedder, this.observer, inTime);
    this.timeZone = timeZone;
    this.language = language === undefined ? undefined : checkedLanguage(language);
    this.#rerank = reranker && guardedReranker(reranker, inTime);
  }

  /** Follows a write. If the embedder fails, the write stands and the next search tries again. */
  async embedNew(name: ScopeName): Promise<void> {
    const scope = this.vectors && (await this.store.read((db) => findScope(db, name)));
    if (scope) await this.vectors?.update(scope).catch((error: unknown) => this.#degrade(error));
  }

  /** The best passages of all the scopes together, ready for `select`. */
  async candidates(given: Search): Promise<Found[]> {
    const search = { ...given, query: withinQueryLimit(given.query) };
    const { scopes: names, query, budget, include, where, now = Date.now(), rescore, warn, signal } = search;
    const scopes = await this.#existing(names, warn);
    if (!(query.trim() || rescore) || scopes.length === 0) return [];
    const pools = await Promise.all(scopes.map((scope) => this.#poolOf(scope, where)));
    const similarities = await this.#similarities(pools, search).catch((error: unknown) => this.#degrade(error, warn));
    const count = Math.min(MOST_CANDIDATES, Math.max(CANDIDATES, budget / SMALLEST_PASSAGE_TOKENS));

    const found: Found[] = [];
    for (const [i, { scope, passages: shelved }] of pools.entries()) {
      const passages = shelved.filter((passage) => passage.expires > now && (include?.(passage) ?? true));
      const priors = {
        weightOf: (passage: Shelved) => weightOf(passage, now),
        similarityOf: ({ seq }: Shelved) => similarities?.[i]?.get(seq),
      };
      const likely = this.language ? [this.language, ...languagesAmong(passages)] : languagesAmong(passages);
      const read = readQuery(query, likely);
      const isStemmed = read.languages.length > 0 && read.words.length > 0;
      const wanted = isStemmed ? withForms(read, await this.#wordLists.of(this.store, scope, passages)) : read;
      const ranked = search.ignoresDates
        ? passages.map((passage) => ({ ...passage, terms: wordsOnly(passage) }))
        : passages;
      const scores = rank(wanted, ranked, priors);
      if (search.background) favour(scores, rank(readQuery(search.background, likely), passages, NO_PRIORS));
      rescore?.(scores, passages);
      const best = bestOf(scores, Math.ceil(count)).map((place) => ({
        ...(passages[place] as Shelved),
        score: scores[place] ?? 0,
      }));
      found.push(...(await this.#withText(scope, best)));
    }
    if (!this.#rerank || search.skipsReranker || !query.trim()) return found;
    return this.#rerank(query, found, warn ?? this.observer.onWarning, signal);
  }

  /** A user with no memory yet is usual, but a collection that was never added to is most likely misspelt. */
  async #existing(names: readonly ScopeName[], warn = this.observer.onWarning): Promise<ScopeRow[]> {
    const scopes = await Promise.all(names.map((name) => this.store.read((db) => findScope(db, name))));
    for (const [i, { kind, name }] of names.entries()) {
      if (scopes[i] || kind !== "collection") continue;
      const message = `There is no collection ${describe(name)}. Check the name, or add documents to it.`;
      warn({ code: "UNKNOWN_COLLECTION", message });
    }
    return scopes.filter((scope) => scope !== undefined);
  }

  /**
   * Labels are read after the scope's row, and the shelf gives only passages that the row knew of.
   * So if a document is replaced in between, its new text cannot pass under its old labels.
   */
  #poolOf(scope: ScopeRow, where: Search["where"]): Promise<Pool> {
    return this.store.read(async (db) => {
      const documents = where && (await documentsWhere(db, scope.key, where));
      const shelved = await this.#shelf.passagesOf(db, scope);
      if (!documents) return { scope, passages: shelved };
      const passages = shelved.filter(({ origin }) => documents.has(origin));
      return { scope, passages, among: new Set(passages.map(({ seq }) => seq)) };
    });
  }

  async #similarities(pools: Pool[], { query, signal, warn }: Search): Promise<Map<number, number>[] | undefined> {
    const { vectors } = this;
    if (!vectors || !query.trim()) return undefined;
    const vector = await vectors.embedQuery(query, signal);
    for (const { scope } of pools) await vectors.update(scope, vector.length, warn);
    return Promise.all(pools.map(({ scope, among }) => vectors.nearest(scope, vector, among)));
  }

  /** For texts that are in no scope, such as tools' descriptions. Undefined without an embedder that works. */
  async compare(query: string, texts: () => string[]): Promise<number[] | undefined> {
    return query.trim() ? this.vectors?.compare(query, texts()).catch((error) => this.#degrade(error)) : undefined;
  }

  #degrade(error: unknown, warn = this.observer.onWarning): undefined {
    if (!(error instanceof HoldallError) || error.code !== "MODEL_FAILED") throw error;
    warn({ code: "EMBEDDER_FAILED", message: `${error.message} Search goes by words alone until it works again.` });
  }

  async #withText(scope: ScopeRow, best: (Shelved & { score: number })[]): Promise<Found[]> {
    const seqs = best.map(({ seq }) => seq);
    const rows = await this.store.read((db) =>
      whereIn(scopeRows(db, "passages", scope.key).select(["seq", "record"]), "seq", seqs),
    );
    const records = new Map(rows.map(({ seq, record }) => [seq, decode<PassageRecord>(record)]));
    return best.flatMap(({ seq, kind, at, terms, score, origin }) => {
      const record = records.get(seq);
      // One that has just been deleted is left out.
      if (!record) return [];
      const passage: Passage = {
        id: record.id,
        text: record.text,
        source: record.source,
        at: dateIn(this.timeZone, at),
      };
      if (scope.kind === "shared") passage.scope = scope.name;
      if (record.author !== undefined) passage.author = record.author;
      // A document's context has its name, and a copy under another name says nothing new.
      return { record, origin, terms, score, passage, subject: kind === KIND.document ? undefined : record.context };
    });
  }
}
