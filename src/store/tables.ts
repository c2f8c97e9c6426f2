// The tables, as both databases hold them. docs/storage.md describes the format.
// Users' text is always inside JSON, whose escapes carry the NULs and lone surrogates that databases refuse.
import type { Generated, Kysely, Selectable } from "kysely";

export interface SessionsTable {
  /** Never used twice, so nothing cached under it can outlive its session. */
  key: Generated<number>;
  owner: string;
  id: string;
  format: string | null;
  /** Rises with every write. A write that finds it changed fails, and is worked out again. */
  version: number;
  /** Rises when calls are deleted, which tells other processes to read them afresh. */
  generation: number;
  /** Rises when a fact is forgotten, so that a summary begun before then is not committed. */
  purges: number;
  /** The last entry of the branch in use, and that branch's length. 0 when there is none. */
  head: number;
  length: number;
  last_entry: number;
  last_call: number;
  /** JSON: pins, checkpoints and the like. */
  state: string;
  /** No summary may be started before this time: one is under way, or the last one failed. */
  summary_after: number;
  summary_failures: number;
  summary_error: string | null;
  created_at: number;
  used_at: number;
}

export interface EntriesTable {
  session: number;
  seq: number;
  /** 0 for the first entry of a branch. */
  parent: number;
  hash: string;
  at: number;
  body: string;
}

export interface CallsTable {
  session: number;
  seq: number;
  /** The first call since the last cut. A call is of no use without the rest of its epoch. */
  epoch: number;
  /** The last entry of its history. */
  entry: number;
  record: string;
}

/** Token counts of the entries that arrived with a call. Only a cache: it spares counting on resume. */
export interface SizesTable {
  session: number;
  call: number;
  rules: string;
  sizes: string;
}

export interface SummariesTable {
  session: number;
  /** It covers this entry's branch, up to and including the entry. */
  entry: number;
  text: string;
  created_at: number;
}

export interface Tables {
  meta: { name: string; value: number };
  sessions: SessionsTable;
  entries: EntriesTable;
  calls: CallsTable;
  sizes: SizesTable;
  summaries: SummariesTable;
}

export type Db = Kysely<Tables>;
export type SessionRow = Selectable<SessionsTable>;

/** Both databases limit the parameters of one statement. */
export function* batches<T>(items: readonly T[], size = 500): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
