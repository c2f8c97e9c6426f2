// What format 2 adds for documents: their labels, and an index by file. It is part of the step in second-format.ts.
import { hash } from "node:crypto";
import { dig, parseJson } from "../../base/json/object.ts";
import { withColumns } from "./columns.ts";
import { scan } from "./scan.ts";
import type { Db } from "./tables.ts";

/** A path may be longer than an index takes. */
export const fileKeyOf = (path: string): string => hash("sha256", path, "base64url").slice(0, 22);

export async function addDocumentRelations(db: Db): Promise<void> {
  // Neither index starts with the scope. Until it has statistics, PostgreSQL would use such an index for any query
  // on a scope, and so read the whole collection for each document that is added.
  for (const statement of [
    withColumns(db.schema.createTable("labels"), { scope: "integer", document: "integer", label: "text" })
      .addPrimaryKeyConstraint("labels_key", ["scope", "document", "label"])
      .addForeignKeyConstraint("labels_document", ["scope", "document"], "documents", ["scope", "seq"], (link) =>
        link.onDelete("cascade"),
      ),
    db.schema.createIndex("labels_label").on("labels").columns(["label", "scope", "document"]),
    db.schema.alterTable("documents").addColumn("file", "text"),
    db.schema.createIndex("documents_file").on("documents").columns(["file", "scope"]),
  ])
    await statement.execute();
  for await (const page of scan(db, "documents")) {
    for (const { scope, seq, record } of page) {
      const path = dig(parseJson(String(record)), "path");
      if (typeof path !== "string") continue;
      await db
        .updateTable("documents")
        .set({ file: fileKeyOf(path) })
        .where("scope", "=", Number(scope))
        .where("seq", "=", Number(seq))
        .execute();
    }
  }
}
