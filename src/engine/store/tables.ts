// The tables, as both databases hold them.
// Users' text is always inside JSON, whose escapes carry the NULs and lone surrogates that databases refuse.
import {
  type DeleteQueryBuilder,
  type Generated,
  type InsertObject,
  type Kysely,
  type Selectable,
  type SelectQueryBuilder,
  type StringReference,
  sql,
  type UpdateQueryBuilder,
} from "kysely";
import { createBreather } from "../waiting.ts";

export interface Tables {
  meta: { name: string; value: number };
  sessions: {
    /** Never used twice, so nothing cached under it can outlive its session. */
    key: Generated<number>;
    owner: string;
    id: string;
    format: string | null;
    /** Rises with every write. A write that finds it changed fails, and is worked out again. */
    version: number;
    /** Rises when calls are deleted, which tells other processes to read them afresh. */
    call_deletions: number;
    /** The last entry of the branch in use, and that branch's length. 0 when there is none. */
    head: number;
    length: number;
    last_entry: number;
    last_call: number;
    /** The last entries that the search index and `extract` have read. */
    indexed: number;
    extracted: number;
    /** JSON: the user's messages that `extract` passed over as edited away. It reads them if the user goes back. */
    passed_over: string;
    /** Rises when another branch is put in use, or unused entries are logged, so that work begun before can tell. */
    switches: number;
    /** JSON: pins, checkpoints and the like. */
    state: string;
    /** No summary may be started before this time: one is under way, or the last one failed. */
    summary_after: number;
    summary_failures: number;
    summary_error: string | null;
    created_at: number;
    used_at: number;
    /** Both are JSON. No other field depends on them, so changing them does not raise `version`. */
    title: string | null;
    metadata: string | null;
    /** For a sub-agent's session: the id of the session that delegated to it, which has the same owner. */
    lead: string | null;
  };
  entries: {
    session: number;
    seq: number;
    /** 0 for the first entry of a branch. */
    parent: number;
    position: number;
    hash: string;
    at: number;
    body: string;
    /** Of `body`. A database does not notice when a disk changes the text inside a row. */
    checksum: number;
    /** 0 on the branch in use. `STANDING` has the other values. */
    abandoned: Generated<number>;
  };
  calls: {
    session: number;
    seq: number;
    /** The first call since the last cut. A call is of no use without the rest of its epoch. */
    epoch: number;
    /** The last entry of its history. */
    entry: number;
    record: string;
  };
  /** Which passages a call's record holds for its notes. It names them, since a note can outlast a passage's row. */
  quotes: {
    session: number;
    call: number;
    /** The id that the note cites. */
    passage: string;
    kind: "fact" | "session" | "document";
    /** The id of that fact, session or document. */
    origin: string;
  };
  /** Token counts of the entries that arrived with a call. Only a cache: it spares counting on resume. */
  sizes: {
    session: number;
    call: number;
    rules: string;
    sizes: string;
  };
  summaries: {
    session: number;
    /** It covers this entry's branch, up to and including the entry. */
    entry: number;
    text: string;
    created_at: number;
  };
  /** One user's memory, one that a team shares, or one collection. Every search is inside one scope. */
  scopes: {
    key: Generated<number>;
    kind: "user" | "shared" | "collection";
    name: string;
    /** Numbers the scope's facts, documents and passages. */
    last_seq: number;
    /** Rises when passages are changed or deleted, which tells other processes to read them afresh. */
    generation: number;
  };
  facts: {
    scope: number;
    seq: number;
    /** A fingerprint of its key, or else of its text, while the fact is current. Unique, so a race cannot double it. */
    slot: string | null;
    /** Fingerprints, for finding duplicates and a key's history. */
    text_hash: string;
    key_hash: string | null;
    /** 0 for pinned facts, 1 for preferences, 2 for the rest: the order of the profile. */
    rank: number;
    /** In a shared scope: a hash of the name of the user who wrote it, by which erasing that user finds it. */
    writer: string | null;
    at: number;
    expires: number;
    record: string;
  };
  /** Which entries a fact was extracted from. */
  sources: {
    scope: number;
    /** The fact's `seq`. */
    fact: number;
    /** The entry's hash, which is the same in every fork that holds it. */
    hash: string;
    /** 1 if the entry says that the fact is over. */
    retracts: Generated<number>;
    /** 0 while the entry is edited away. It stays as it was when the session is deleted. */
    kept: Generated<number>;
  };
  /** What holds a forgotten fact. It stays in its session, and out of requests, search and summaries. */
  forgotten: {
    scope: number;
    /** An entry's hash, a mark on a part of one, or the fact's id, which stands for every entry that cites it. */
    hash: string;
  };
  /** The hashed words of the facts that were forgotten lately. */
  wordings: {
    scope: number;
    seq: number;
    at: number;
    record: string;
  };
  /** The latest removal of each subject from a user's data. It belongs to no scope, so that it outlives an erasure, and holds no name or text. */
  removals: {
    /** A hash of the user's name. */
    owner: string;
    subject: string;
    /** Numbers the user's removals. */
    serial: number;
    at: number;
  };
  documents: {
    scope: number;
    seq: number;
    id: string;
    hash: string;
    /** A fingerprint of the path of the file that it was read from. */
    file: string | null;
    record: string;
  };
  /** The metadata of documents, for `where` to look up. */
  labels: {
    scope: number;
    /** The document's `seq`. */
    document: number;
    /** A fingerprint of one name and one value. */
    label: string;
  };
  passages: {
    scope: number;
    seq: number;
    kind: number;
    /** The key of its session, or the `seq` of its fact or document. */
    origin: number;
    /** Orders the passages of one origin. */
    place: number;
    at: number;
    expires: number;
    /** Hashes of its search terms, as 32-bit little-endian numbers. */
    terms: Uint8Array;
    record: string;
  };
  vectors: {
    scope: number;
    seq: number;
    /** A fingerprint of the embedder's id. */
    embedder: string;
    /** In the driver's own form. */
    vector: Uint8Array | number[];
  };
}

export type Db = Kysely<Tables>;
export type RowOf<Table extends keyof Tables> = Selectable<Tables[Table]>;
export type ScopeRow = RowOf<"scopes">;
export type SessionRow = RowOf<"sessions">;

export type SessionPart = "entries" | "calls" | "quotes" | "sizes" | "summaries";
export type ScopePart =
  "facts" | "sources" | "forgotten" | "wordings" | "documents" | "labels" | "passages" | "vectors";
type Rows<Table extends keyof Tables> = SelectQueryBuilder<Tables, Table, object>;

/** Reads start from one user, session or scope, so that none can reach another user's rows. */
export const sessionsOf = (db: Db, user: string) => db.selectFrom("sessions").selectAll().where("owner", "=", user);

export function sessionRows<Table extends SessionPart>(db: Db, table: Table, session: number): Rows<Table> {
  return db.selectFrom(table as SessionPart).where("session", "=", session) as Rows<Table>;
}

export function scopeRows<Table extends ScopePart>(db: Db, table: Table, scope: number): Rows<Table> {
  return db.selectFrom(table as ScopePart).where("scope", "=", scope) as Rows<Table>;
}

/** Both databases limit the parameters of one statement. */
export function* batches<T>(items: readonly T[], size = 500): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** Runs a statement on the rows that have any of the values in a column, however many values there are. */
export async function whereIn<Table extends keyof Tables, Row>(
  query:
    | SelectQueryBuilder<Tables, Table, Row>
    | DeleteQueryBuilder<Tables, Table, Row>
    | UpdateQueryBuilder<Tables, Table, Table, Row>,
  column: StringReference<Tables, NoInfer<Table>>,
  values: readonly (string | number)[],
): Promise<Row[]> {
  // The three kinds of statement have the same `where`, but TypeScript cannot call it on their union.
  const statement = query as SelectQueryBuilder<Tables, Table, Row>;
  const rows: Row[][] = [];
  for (const batch of batches(values)) rows.push(await statement.where(column, "in", batch as never).execute());
  return rows.flat();
}

/** `onTaken` is for a row whose key is taken: it is skipped, or it replaces the one with its values in these columns. */
export async function insertRows<T extends keyof Tables>(
  db: Db,
  table: T,
  rows: readonly InsertObject<Tables, T>[],
  onTaken?: "skip" | string[],
): Promise<void> {
  const given = Object.keys(rows[0] ?? {}).map((column) => [column, sql.ref(`excluded.${column}`)]);
  let insert = db.insertInto(table);
  if (onTaken === "skip") insert = insert.onConflict((conflict) => conflict.doNothing());
  else if (onTaken)
    insert = insert.onConflict((conflict) => conflict.columns(onTaken as never).doUpdateSet(Object.fromEntries(given)));
  const breathe = createBreather();
  for (const batch of batches(rows)) {
    await breathe();
    await insert.values(batch).execute();
  }
}
