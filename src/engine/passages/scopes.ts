import { type DeleteQueryBuilder, type Insertable, sql } from "kysely";
import { type Db, insertRows, type ScopePart, type ScopeRow, scopeRows, type Tables } from "../store/tables.ts";

export type ScopeName = Pick<ScopeRow, "kind" | "name">;

export const userScope = (name: string): ScopeName => ({ kind: "user", name });
export const sharedScope = (name: string): ScopeName => ({ kind: "shared", name });
export const collectionScope = (name: string): ScopeName => ({ kind: "collection", name });

export function findScope(db: Db, { kind, name }: ScopeName): Promise<ScopeRow | undefined> {
  return db.selectFrom("scopes").selectAll().where("kind", "=", kind).where("name", "=", name).executeTakeFirst();
}

/** 0, which has no rows, if there is no such scope. */
export const scopeKey = async (db: Db, name: ScopeName): Promise<number> => (await findScope(db, name))?.key ?? 0;

type NewRow<Table extends ScopePart> = Omit<Insertable<Tables[Table]>, "scope">;

/** A scope that a transaction holds until it ends. Every write to a scope starts from one, so writers take turns. */
export interface LockedScope extends ScopeName, ReturnType<typeof writerOf> {}

function writerOf(db: Db, key: number) {
  const own = db.updateTable("scopes").where("key", "=", key);

  function insert<Table extends ScopePart>(table: Table, rows: readonly NewRow<Table>[], onTaken?: "skip" | string[]) {
    return insertRows(db, table, rows.map((row) => ({ ...row, scope: key })) as never, onTaken);
  }

  /** Reserves `count` numbers, and returns the first. */
  async function takeSeqs(count: number): Promise<number> {
    const raised = own.set({ last_seq: sql<number>`last_seq + ${count}` }).returning("last_seq");
    return (await raised.executeTakeFirstOrThrow()).last_seq - count + 1;
  }

  return {
    db,
    key,
    insert,
    takeSeqs,
    select: <Table extends ScopePart>(table: Table) => scopeRows(db, table, key),
    delete: <Table extends ScopePart>(table: Table) =>
      db.deleteFrom(table as ScopePart).where("scope", "=", key) as DeleteQueryBuilder<Tables, Table, object>,
    /** Adds rows under the scope's next numbers. */
    async append<Table extends "passages" | "wordings">(table: Table, rows: readonly Omit<NewRow<Table>, "seq">[]) {
      const first = rows.length > 0 ? await takeSeqs(rows.length) : 0;
      await insert(table, rows.map((row, i) => ({ ...row, seq: first + i })) as never);
    },
    markChanged: () => own.set({ generation: sql<number>`generation + 1` }).execute(),
  };
}

/** It creates the scope if need be. */
export async function lockScope(db: Db, { kind, name }: ScopeName): Promise<LockedScope> {
  const { key } = await db
    .insertInto("scopes")
    .values({ kind, name, last_seq: 0, generation: 0 })
    .onConflict((conflict) => conflict.columns(["kind", "name"]).doUpdateSet({ name }))
    .returning("key")
    .executeTakeFirstOrThrow();
  return { kind, name, ...writerOf(db, key) };
}

/** As `lockScope`, for work that only takes away. */
export async function lockScopeIfAny(db: Db, { kind, name }: ScopeName): Promise<LockedScope | undefined> {
  const named = db.updateTable("scopes").set({ name }).where("kind", "=", kind).where("name", "=", name);
  const row = await named.returning("key").executeTakeFirst();
  return row && { kind, name, ...writerOf(db, row.key) };
}
