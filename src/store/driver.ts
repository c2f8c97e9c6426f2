import type { HoldallError } from "../error.ts";
import type { Db } from "./tables.ts";

/** All that differs between the databases. */
export interface Driver {
  /** For messages. It holds no password. */
  name: string;
  db: Db;
  /** The column type of a key that the database numbers, and never uses twice. */
  serialKey: string;
  transaction<T>(work: (db: Db) => Promise<T>): Promise<T>;
  hasTable(db: Db, name: string): Promise<boolean>;
  /** Holds other processes off until the transaction ends. */
  lockForMigration(db: Db): Promise<void>;
  /** Removes what deleted rows left behind in the database's own log. */
  scrub(): Promise<void>;
  /** The error came from another writer, and the same work may succeed later. */
  isContention(error: unknown): boolean;
  /** The coded form of one of the database's own errors. */
  explain(error: unknown): HoldallError | undefined;
}
