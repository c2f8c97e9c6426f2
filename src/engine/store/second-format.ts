// The step from format 1 to format 2. It reads format 1's JSON by rules of its own, so that later code cannot change it.
// It is frozen, with the files that it calls: a change to the tables is a new step in migrations.ts.

import { hash } from "node:crypto";
import { sql } from "kysely";
import { dig, parseJson } from "../../base/json/object.ts";
import { maskOf } from "./codec.ts";
import { withColumns } from "./columns.ts";
import { scan } from "./scan.ts";
import { batches, type Db, insertRows, type RowOf } from "./tables.ts";

// What format 2 adds for documents: their labels, and an index by file.

/** A path may be longer than an index takes. */
export const fileKeyOf = (path: string): string => hash("sha256", path, "base64url").slice(0, 22);

async function addDocumentRelations(db: Db): Promise<void> {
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

// Titles for sessions, and the indexes that give a page its constant cost.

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

async function addThreadColumns(db: Db): Promise<void> {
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

// What lets search and facts follow the branch that a user kept.

async function addBranchColumns(db: Db): Promise<void> {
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

async function createTables(db: Db): Promise<void> {
  for (const statement of [
    withColumns(db.schema.createTable("removals"), {
      owner: "text",
      subject: "text",
      serial: "integer",
      at: "time",
    }).addPrimaryKeyConstraint("removals_key", ["owner", "subject"]),
    db.schema.createIndex("removals_serial").on("removals").columns(["owner", "serial"]),
    withColumns(db.schema.createTable("quotes"), {
      session: "integer",
      call: "integer",
      passage: "text",
      kind: "text",
      origin: "text",
    })
      .addPrimaryKeyConstraint("quotes_key", ["session", "call", "passage"])
      .addForeignKeyConstraint("quotes_call", ["session", "call"], "calls", ["session", "seq"], (link) =>
        link.onDelete("cascade"),
      ),
    withColumns(db.schema.createTable("sources"), { scope: "integer", fact: "integer", hash: "text" })
      .addPrimaryKeyConstraint("sources_key", ["scope", "fact", "hash"])
      .addForeignKeyConstraint("sources_fact", ["scope", "fact"], "facts", ["scope", "seq"], (link) =>
        link.onDelete("cascade"),
      ),
    db.schema.createIndex("sources_entry").on("sources").columns(["scope", "hash"]),
    db.schema.dropIndex("facts_text"),
    db.schema.createIndex("facts_text").on("facts").columns(["scope", "text_hash", "key_hash", "at"]),
    db.schema.alterTable("sessions").dropColumn("purges"),
    // An older release that is still running would log branches without marking them. Each of its writes to a log names
    // this column, so they fail from now on.
    db.schema.alterTable("sessions").renameColumn("generation", "call_deletions"),
  ])
    await statement.execute();
}

/** A damaged record reads as empty. It must not keep the store from opening, or `check` could not name it. */
function listIn(record: unknown, ...path: string[]): unknown[] {
  const list = dig(record, ...path);
  return Array.isArray(list) ? list : [];
}

async function fillQuotes(db: Db): Promise<void> {
  for await (const page of scan(db, "calls")) {
    const quotes = page.flatMap(({ session, seq, record }) => {
      const retrieved = dig(parseJson(String(record)), "retrieved");
      const passages = [...listIn(retrieved, "profile"), ...listIn(retrieved, "passages")];
      return [...new Set(passages.map((passage) => String(dig(passage, "id"))))].map((passage): RowOf<"quotes"> => {
        const [, origin = passage, place] = /^(.*)#(.)[^#]*$/s.exec(passage) ?? [];
        const kind = place === undefined ? "fact" : place === "L" ? "document" : "session";
        return { session: Number(session), call: Number(seq), passage, kind, origin };
      });
    });
    await insertRows(db, "quotes", quotes);
  }
}

async function fillSources(db: Db): Promise<void> {
  for await (const page of scan(db, "facts")) {
    const sources = page.flatMap(({ scope, seq, record }) =>
      [...new Set(listIn(parseJson(String(record)), "statedIn"))].map((hash) => ({
        scope: Number(scope),
        fact: Number(seq),
        hash: String(hash),
      })),
    );
    await insertRows(db, "sources", sources);
  }
}

/** Hidden entries are looked up only for users who have a removal. */
async function fillRemovals(db: Db): Promise<void> {
  const users = await db
    .selectFrom("scopes")
    .select("name")
    .where(sql.ref("key"), "in", db.selectFrom("forgotten").select("scope"))
    .execute();
  const removals = users.map(({ name }) => ({ owner: maskOf(name), subject: "facts", serial: 1, at: Date.now() }));
  await insertRows(db, "removals", removals);
}

export async function secondFormat(db: Db): Promise<void> {
  await createTables(db);
  await fillQuotes(db);
  await fillSources(db);
  await fillRemovals(db);
  await addDocumentRelations(db);
  await addThreadColumns(db);
  await addBranchColumns(db);
}
