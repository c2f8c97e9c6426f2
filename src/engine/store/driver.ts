import type { RawBuilder } from "kysely";
import type { HoldallError } from "../../base/errors.ts";
import type { Db, RowOf, ScopeRow } from "./tables.ts";

export interface VectorQuery {
  scope: Pick<ScopeRow, "key" | "generation">;
  embedder: string;
  vector: Float32Array;
  limit: number;
  /** The `seq` of the only passages to compare. Default: all of the scope. */
  among?: ReadonlySet<number> | undefined;
}

export interface VectorDriver {
  /** Throws if this database cannot search vectors. */
  require(): Promise<void>;
  encode(vector: Float32Array): RowOf<"vectors">["vector"];
  decode(stored: RowOf<"vectors">["vector"]): Float32Array;
  /** The passages of a scope that are most like a vector of length 1: their similarity by `seq`. It is exact. */
  nearest(query: VectorQuery): Promise<Map<number, number>>;
}

/** All that differs between the databases. */
export interface Driver {
  /** For messages. It holds no password. */
  name: string;
  db: Db;
  /** Column types. The database numbers a serial key, and never uses one twice. */
  types: Record<"serialKey" | "bytes" | "vector", string>;
  vectors: VectorDriver;
  transaction<T>(work: (db: Db) => Promise<T>): Promise<T>;
  /** Reads one moment of the store, without holding up writers. */
  snapshot<T>(work: (db: Db) => Promise<T>): Promise<T>;
  tables(db: Db): Promise<string[]>;
  /** Follows a copy, whose rows came with their own keys. */
  afterCopy(db: Db): Promise<void>;
  /** What the database's own check finds. */
  damage(db: Db): Promise<string[]>;
  /** Holds other processes off until the transaction ends. */
  lockForMigration(db: Db): Promise<void>;
  /** Until the transaction ends. Shared locks on one user go together, and an exclusive one goes alone. */
  lockUser(db: Db, user: string, mode: "shared" | "exclusive"): Promise<void>;
  /** As `transaction`, and then removes what the deleted rows left behind in the database's files, where it can. */
  purge<T>(work: (db: Db) => Promise<T>): Promise<T>;
  /** Throws if the store's location no longer leads to the database that was opened. */
  checkLocation(): void;
  close(): Promise<void>;
  /** Nothing was written, and the same work may succeed later: another writer was in the way, or the server is restarting. */
  mayRetry(error: unknown): boolean;
  /** The coded form of one of the database's own errors. */
  explain(error: unknown): HoldallError | undefined;
}

/** The column `value` of a statement's rows. */
export async function valuesOf(db: Db, statement: RawBuilder<{ value: string }>): Promise<string[]> {
  return (await statement.execute(db)).rows.map(({ value }) => value);
}
