// What a process keeps of a scope's passages, so that a search need not read them all again.

import { setImmediate } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { WordList } from "../../core/search/query.ts";
import { cacheBytes } from "../cache-bytes.ts";
import { decode } from "../store/codec.ts";
import { alignedBuffer } from "../store/sqlite-vectors.ts";
import type { Store } from "../store/store.ts";
import { batches, type Db, type RowOf, type ScopeRow, scopeRows } from "../store/tables.ts";
import { embeddedText, type PassageRecord, SPOKEN_KINDS } from "./write-passages.ts";

/** What ranking needs of a passage. */
export interface Shelved extends Pick<RowOf<"passages">, "seq" | "kind" | "origin" | "place" | "at" | "expires"> {
  terms: Uint32Array;
  /** As `origin`, but a session's key cannot be mistaken for a fact's number. */
  group: number;
}

interface Loaded extends Pick<ScopeRow, "generation" | "last_seq"> {
  passages: Shelved[];
}

/** For each of the two caches. */
const MAX_BYTES = cacheBytes(192);
/** A smaller scope is quick to read, so search time does not depend on how many users compete for the cache. */
const LEAST_CACHED = 2000;

/** Reads the passages of scopes, in the order of their groups. */
export class Shelf {
  readonly #cache = new LRUCache<number, Loaded>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ passages }) => passages.reduce((bytes, { terms }) => bytes + 220 + terms.byteLength, 1),
  });

  async passagesOf(db: Db, { key, generation, last_seq }: ScopeRow): Promise<readonly Shelved[]> {
    const cached = this.#cache.get(key);
    const known = cached?.generation === generation && cached.last_seq <= last_seq ? cached : undefined;
    if (known?.last_seq === last_seq) return known.passages;
    const rows = await scopeRows(db, "passages", key)
      .select(["seq", "kind", "origin", "place", "at", "expires", "terms"])
      .where("seq", ">", known?.last_seq ?? 0)
      .where("seq", "<=", last_seq)
      .execute();
    // One buffer for all, which is quicker to scan and to collect.
    const all = new Uint32Array(alignedBuffer(Buffer.concat(rows.map(({ terms }) => terms))));
    let end = 0;
    const added = rows.map((row): Shelved => {
      const start = end;
      end += row.terms.length / 4;
      const group = SPOKEN_KINDS.includes(row.kind) ? -row.origin : row.origin;
      return { ...row, terms: all.subarray(start, end), group };
    });
    const passages = (known?.passages ?? [])
      .concat(added)
      .sort((a, b) => a.group - b.group || a.place - b.place || a.seq - b.seq);
    if (passages.length >= LEAST_CACHED) this.#cache.set(key, { generation, last_seq, passages });
    return passages;
  }
}

// Stemming in a language other than English needs the words that a scope has, and its terms are only hashes.

interface Listed {
  words: WordList;
  /** The `seq` of the passages that the words are from. */
  read: Set<number>;
}

const BYTES = { list: 1000, word: 200, passage: 30 };

/** Each passage is read once in a process. The words of deleted ones stay listed, and match nothing. */
export class WordLists {
  readonly #cache = new LRUCache<number, Listed>({ maxSize: MAX_BYTES });

  /** A list that has all the words of these passages of a scope. */
  async of(store: Store, { key }: ScopeRow, passages: readonly Shelved[]): Promise<WordList> {
    const { words, read } = this.#cache.get(key) ?? { words: new WordList(), read: new Set<number>() };
    const unread = passages.filter(({ seq }) => !read.has(seq)).map(({ seq }) => seq);
    for (const seqs of batches(unread)) {
      // Searches that come together share the list, and so the work.
      const wanted = seqs.filter((seq) => !read.has(seq));
      if (wanted.length === 0) continue;
      const rows = await store.read((db) =>
        scopeRows(db, "passages", key).select("record").where("seq", "in", wanted).execute(),
      );
      for (const { record } of rows) words.add(embeddedText(decode<PassageRecord>(record)));
      for (const seq of wanted) read.add(seq);
      const size = BYTES.list + BYTES.word * words.size + BYTES.passage * read.size;
      // A list that is over the limit stays as the only one, since reading it again for each search would be far worse.
      this.#cache.set(key, { words, read }, { size: Math.min(size, MAX_BYTES) });
      await setImmediate();
    }
    return words;
  }
}
