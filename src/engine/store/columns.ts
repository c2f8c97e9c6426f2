// How the steps of a migration spell out a table. Released steps depend on it.
import type { ColumnDefinitionBuilder, CreateTableBuilder, RawBuilder } from "kysely";

export type Table = CreateTableBuilder<string, string>;
export type Columns = Record<string, "integer" | "text" | "text?" | "time" | RawBuilder<unknown>>;

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

export function withColumns(table: Table, columns: Columns): Table {
  return Object.entries(columns).reduce((built, [name, type]) => {
    if (type === "text?") return built.addColumn(name, "text");
    return built.addColumn(name, type === "time" ? "bigint" : type, required);
  }, table);
}
