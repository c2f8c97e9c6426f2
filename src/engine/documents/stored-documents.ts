import { fingerprint } from "../log/identity.ts";
import type { SessionState } from "../log/records.ts";
import { type LockedScope, type ScopeName, scopeKey } from "../passages/scopes.ts";
import { decode } from "../store/codec.ts";
import type { Store } from "../store/store.ts";
import { type Db, scopeRows, whereIn } from "../store/tables.ts";
import type { Named } from "./files.ts";
import type { DocumentMetadata } from "./metadata.ts";

/** The stored JSON of a document. Its text is in its passages. */
export interface DocumentRecord {
  source: string;
  /** The file that it was read from. */
  path?: string | undefined;
  /** What brought that file in. Records of format 1 lack it. */
  named?: Named | undefined;
  metadata?: DocumentMetadata | undefined;
  passages: number;
  at: number;
}

export interface StoredDocument extends DocumentRecord {
  seq: number;
  id: string;
  /** Of its content. */
  hash: string;
}

const COLUMNS = ["seq", "id", "hash", "record"] as const;

const decoded = ({ record, ...row }: { seq: number; id: string; hash: string; record: string }): StoredDocument => ({
  ...row,
  ...decode<DocumentRecord>(record),
});

export async function findDocument(db: Db, scope: number, id: string): Promise<StoredDocument | undefined> {
  const row = await scopeRows(db, "documents", scope).select(COLUMNS).where("id", "=", id).executeTakeFirst();
  return row && decoded(row);
}

/** All of a collection's documents, or those with some ids or files, at a cost that does not grow with the collection. */
export function documentsIn(store: Store, name: ScopeName, by?: "id" | "file", values: readonly string[] = []) {
  return store.read(async (db) => {
    const rows = scopeRows(db, "documents", await scopeKey(db, name)).select(COLUMNS);
    return (await (by ? whereIn(rows, by, values) : rows.orderBy("seq").execute())).map(decoded);
  });
}

/** The documents with these ids that a search of the collections would see. With no search given, those of any collection. */
export async function documentsInReach(
  db: Db,
  ids: readonly string[],
  search?: SessionState["reach"],
): Promise<StoredDocument[]> {
  if (search?.collections.length === 0) return [];
  const all = db.selectFrom("scopes").select("key").where("kind", "=", "collection");
  const scopes = search ? all.where("name", "in", search.collections) : all;
  const rows = db.selectFrom("documents").select(COLUMNS).where("scope", "in", scopes);
  return (await whereIn(rows, "id", ids)).map(decoded).filter(({ metadata }) => matchesWhere(metadata, search?.where));
}

// A label is one name and value of a document's metadata. Labels are rows, so that the store applies the filter.

/** One list of labels for each name. */
function labelsByName(fields: DocumentMetadata): string[][] {
  return Object.entries(fields).map(([name, values]) => {
    const labels = [values].flat().map((value) => fingerprint(JSON.stringify([name, String(value)])));
    return [...new Set(labels)];
  });
}

export function isSameMetadata(one: DocumentMetadata = {}, other: DocumentMetadata = {}): boolean {
  const spelt = (fields: DocumentMetadata): string => JSON.stringify(fields, Object.keys(fields).sort());
  return spelt(one) === spelt(other);
}

/** The first name for which `given` leaves out a value that `had` has. Any name may be the one that keeps tenants apart. */
export function contestedName(had: DocumentMetadata = {}, given: DocumentMetadata = {}): string | undefined {
  return Object.keys(given).find((name) => {
    const values = new Set([given[name]].flat().map(String));
    return Object.hasOwn(had, name) && ![had[name]].flat().every((value) => values.has(String(value)));
  });
}

/** What `documentsWhere` asks of the store, for one document that is at hand. */
function matchesWhere(metadata: DocumentMetadata = {}, where: DocumentMetadata = {}): boolean {
  const own = new Set(labelsByName(metadata).flat());
  return labelsByName(where).every((labels) => labels.some((label) => own.has(label)));
}

export async function setLabels(scope: LockedScope, document: number, fields: DocumentMetadata = {}): Promise<void> {
  await scope.delete("labels").where("document", "=", document).execute();
  const rows = labelsByName(fields).flatMap((labels) => labels.map((label) => ({ document, label })));
  await scope.insert("labels", rows);
}

/** The `seq` of each document that has a wanted value for every name. With no names there is no filter, and no set. */
export async function documentsWhere(db: Db, scope: number, where: DocumentMetadata): Promise<Set<number> | undefined> {
  let matching: Set<number> | undefined;
  for (const labels of labelsByName(where)) {
    const holders = await whereIn(scopeRows(db, "labels", scope).select("document"), "label", labels);
    matching = new Set(holders.map(({ document }) => document).filter((seq) => matching?.has(seq) ?? true));
  }
  return matching;
}
