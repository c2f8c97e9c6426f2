import { type ColumnDefinitionBuilder, type CreateTableBuilder, sql } from "kysely";
import { HoldallError } from "../error.ts";
import type { Driver } from "./driver.ts";
import type { Db } from "./tables.ts";

type Table = CreateTableBuilder<string, string>;
type Columns = Record<string, "integer" | "text" | "text?" | "time">;

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

function withColumns(table: Table, columns: Columns): Table {
  return Object.entries(columns).reduce((built, [name, type]) => {
    if (type === "text?") return built.addColumn(name, "text");
    return built.addColumn(name, type === "time" ? "bigint" : type, required);
  }, table);
}

/** A table whose rows belong to a session and leave with it. */
function sessionTable(db: Db, name: string, key: string, columns: Columns): Promise<void> {
  return withColumns(db.schema.createTable(name), { session: "integer", [key]: "integer", ...columns })
    .addPrimaryKeyConstraint(`${name}_key`, ["session", key])
    .addForeignKeyConstraint(`${name}_session`, ["session"], "sessions", ["key"], (link) => link.onDelete("cascade"))
    .execute();
}

async function firstFormat(db: Db, { serialKey }: Driver): Promise<void> {
  await withColumns(db.schema.createTable("sessions").addColumn("key", sql.raw(serialKey)), {
    owner: "text",
    id: "text",
    format: "text?",
    version: "integer",
    generation: "integer",
    purges: "integer",
    head: "integer",
    length: "integer",
    last_entry: "integer",
    last_call: "integer",
    state: "text",
    summary_after: "time",
    summary_failures: "integer",
    summary_error: "text?",
    created_at: "time",
    used_at: "time",
  })
    .addUniqueConstraint("sessions_name", ["owner", "id"])
    .execute();
  await sessionTable(db, "entries", "seq", { parent: "integer", hash: "text", at: "time", body: "text" });
  await sessionTable(db, "calls", "seq", { epoch: "integer", entry: "integer", record: "text" });
  await sessionTable(db, "sizes", "call", { rules: "text", sizes: "text" });
  await sessionTable(db, "summaries", "entry", { text: "text", created_at: "time" });
}

/** Format N is what the first N of these make. Once released, a step never changes: add another. */
export const MIGRATIONS: readonly ((db: Db, driver: Driver) => Promise<void>)[] = [firstFormat];

async function formatOf(db: Db, driver: Driver, latest: number): Promise<number> {
  if (!(await driver.hasTable(db, "meta"))) return 0;
  const { value = 0 } =
    (await db.selectFrom("meta").select("value").where("name", "=", "format").executeTakeFirst()) ?? {};
  if (value <= latest) return value;
  throw new HoldallError(
    "STORE_TOO_NEW",
    `${driver.name} has format ${value}, and this release reads up to ${latest}. Upgrade Holdall. The store was not changed.`,
  );
}

/** Brings a store up to date in one transaction. Processes that start together take turns. */
export async function migrate(driver: Driver, migrations = MIGRATIONS): Promise<void> {
  if ((await formatOf(driver.db, driver, migrations.length)) === migrations.length) return;
  await driver.transaction(async (db) => {
    await driver.lockForMigration(db);
    const format = await formatOf(db, driver, migrations.length);
    if (format === 0) {
      await withColumns(db.schema.createTable("meta"), { name: "text", value: "integer" })
        .addPrimaryKeyConstraint("meta_key", ["name"])
        .execute();
      await db.insertInto("meta").values({ name: "format", value: 0 }).execute();
    }
    for (const step of migrations.slice(format)) await step(db, driver);
    await db.updateTable("meta").set({ value: migrations.length }).where("name", "=", "format").execute();
  });
}
