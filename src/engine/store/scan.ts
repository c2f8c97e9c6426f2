// Reads, counts and copies whole tables.

import { hash } from "node:crypto";
import { sql } from "kysely";
import { HoldallError } from "../../base/errors.ts";
import type { Driver } from "./driver.ts";
import { type Db, insertRows, type RowOf, type Tables } from "./tables.ts";

export type DataTable = Exclude<keyof Tables, "meta">;

/** Each table's primary key. Owners come before what they own. */
export const KEYS: Record<DataTable, string[]> = {
  sessions: ["key"],
  entries: ["session", "seq"],
  calls: ["session", "seq"],
  quotes: ["session", "call", "passage"],
  sizes: ["session", "call"],
  summaries: ["session", "entry"],
  scopes: ["key"],
  facts: ["scope", "seq"],
  sources: ["scope", "fact", "hash"],
  forgotten: ["scope", "hash"],
  wordings: ["scope", "seq"],
  documents: ["scope", "seq"],
  labels: ["scope", "document", "label"],
  passages: ["scope", "seq"],
  vectors: ["scope", "seq", "embedder"],
  removals: ["owner", "subject"],
};
export const DATA_TABLES = Object.keys(KEYS) as DataTable[];

export type Row = Record<string, unknown>;
export type RowCounts = Record<DataTable, number>;

const PAGE = 200;

/** All of a table's rows in the order of its key, a page at a time. */
export async function* scan(db: Db, table: DataTable): AsyncGenerator<Row[]> {
  const key = sql.join(KEYS[table].map((column) => sql.ref(column)));
  const query = db.selectFrom(table).selectAll().orderBy(key).limit(PAGE);
  for (let page = await query.execute(); page.length > 0; ) {
    yield page;
    const last = page.at(-1) as Row;
    page = await query
      .where(sql<boolean>`(${key}) > (${sql.join(KEYS[table].map((column) => last[column]))})`)
      .execute();
  }
}

export async function rowCounts(db: Db): Promise<RowCounts> {
  const counts = {} as RowCounts;
  const count = sql<number>`count(*)`.as("rows");
  for (const table of DATA_TABLES)
    counts[table] = (await db.selectFrom(table).select(count).executeTakeFirstOrThrow()).rows;
  return counts;
}

export const totalOf = (counts: RowCounts): number => Object.values(counts).reduce((sum, count) => sum + count, 0);

/** The same in either database. Summed, it does not depend on the order in which each sorts text. */
function checksum(row: Row, { vectors }: Driver): bigint {
  const fields = Object.entries(row).map(([column, value]) => {
    const bytes = column === "vector" ? vectors.decode(value as RowOf<"vectors">["vector"]) : value;
    return [column, ArrayBuffer.isView(bytes) ? hash("sha256", bytes as Uint8Array) : bytes];
  });
  return hash("sha256", JSON.stringify(fields.sort()), "buffer").readBigUInt64LE();
}

export async function copyTable(
  table: DataTable,
  [from, source]: [Driver, Db],
  [to, target]: [Driver, Db],
  advance: (rows: number) => void,
): Promise<void> {
  let difference = 0n;
  for await (const page of scan(source, table)) {
    for (const row of page) difference += checksum(row, from);
    const convert = (row: Row): Row => ({
      ...row,
      vector: to.vectors.encode(from.vectors.decode(row.vector as RowOf<"vectors">["vector"])),
    });
    await insertRows(target, table, (table === "vectors" ? page.map(convert) : page) as never);
    advance(page.length);
  }
  for await (const page of scan(target, table)) {
    for (const row of page) difference -= checksum(row, to);
    advance(page.length);
  }
  if (difference !== 0n)
    throw new HoldallError(
      "INVALID_STORE",
      `The table ${table} read back differently from ${to.name}. Nothing was copied.`,
    );
}
