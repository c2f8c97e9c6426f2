// The part of the step to format 2 that lets search and facts follow the branch that a user kept.
import { sql } from "kysely";
import type { Db } from "./tables.ts";

export async function addBranchColumns(db: Db): Promise<void> {
  const [sessions, sources] = [db.schema.alterTable("sessions"), db.schema.alterTable("sources")];
  for (const statement of [
    sessions.addColumn("switches", "integer", (column) => column.notNull().defaultTo(0)),
    sessions.addColumn("passed_over", "text", (column) => column.notNull().defaultTo("[]")),
    sources.addColumn("retracts", "integer", (column) => column.notNull().defaultTo(0)),
    sources.addColumn("kept", "integer", (column) => column.notNull().defaultTo(1)),
  ])
    await statement.execute();
  // Format 1 indexed the newest branch, which may not be the one in use. The next search puts that right.
  await db.updateTable("sessions").set({ indexed: 0 }).where(sql<boolean>`length <> last_entry`).execute();
}
