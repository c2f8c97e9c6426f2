// Part of the step to format 2: titles for sessions, and the indexes that give a page its constant cost.
import { sql } from "kysely";
import { batches, type Db } from "./tables.ts";

async function markAbandoned(db: Db, { key, head }: { key: number; head: number }): Promise<void> {
  const entries = await db.selectFrom("entries").select(["seq", "parent"]).where("session", "=", key).execute();
  const parents = new Map(entries.map(({ seq, parent }) => [seq, parent]));
  for (let seq: number | undefined = head; seq !== undefined; ) {
    const parent = parents.get(seq);
    parents.delete(seq);
    seq = parent;
  }
  for (const seqs of batches([...parents.keys()]))
    await db.updateTable("entries").set({ abandoned: 1 }).where("session", "=", key).where("seq", "in", seqs).execute();
}

export async function addThreadColumns(db: Db): Promise<void> {
  for (const statement of [
    db.schema.alterTable("sessions").addColumn("title", "text"),
    db.schema.alterTable("sessions").addColumn("metadata", "text"),
    db.schema.alterTable("entries").addColumn("abandoned", "integer", (column) => column.notNull().defaultTo(0)),
  ])
    await statement.execute();
  const branched = db.selectFrom("sessions").select(["key", "head"]).where(sql<boolean>`length <> last_entry`);
  for (const session of await branched.execute()) await markAbandoned(db, session);
  for (const statement of [
    db.schema.createIndex("sessions_used").on("sessions").columns(["owner", "used_at", "key"]),
    db.schema.createIndex("entries_branch").on("entries").columns(["session", "abandoned", "position"]),
  ])
    await statement.execute();
}
