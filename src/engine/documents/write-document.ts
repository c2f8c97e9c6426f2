import { spansOf } from "../../core/search/chunks.ts";
import { fingerprint } from "../log/identity.ts";
import { findScope, lockScope, markChanged, type ScopeName, takeSeqs } from "../passages/scopes.ts";
import {
  addPassages,
  deletePassages,
  embeddedText,
  KIND,
  type NewPassage,
  type PassageRow,
  passageRows,
} from "../passages/write-passages.ts";
import { decode } from "../store/codec.ts";
import { fileKeyOf } from "../store/document-relations.ts";
import type { Store } from "../store/store.ts";
import { batches, type Db, scopeRows } from "../store/tables.ts";
import { addLabels, removeLabels } from "./labels.ts";
import type { DocumentMetadata } from "./metadata.ts";

export const MOST_DOCUMENT_CHARACTERS = 16_000_000;
const CHUNK_WORDS = 160;
/** In these, `#` starts a comment and no heading. */
const HASH_COMMENTS =
  /\.(py|rb|pl|r|sh|bash|zsh|ps1|ya?ml|toml|ini|cfg|conf|env|tf|mk|php)$|(^|\/)(Makefile|Dockerfile)$/i;

/** The stored JSON of a document. Its text is in its passages. */
export interface DocumentRecord {
  source: string;
  /** The file that it was read from. */
  path?: string | undefined;
  metadata?: DocumentMetadata | undefined;
  passages: number;
  at: number;
}

export interface NewDocument extends Pick<DocumentRecord, "source" | "path" | "metadata"> {
  id: string;
  text: string;
}

function passagesOf({ id, source, text }: NewDocument, at: number): NewPassage[] {
  let [line, counted] = [1, 0];
  const lineAt = (offset: number): number => {
    for (; counted < offset; counted++) if (text[counted] === "\n") line++;
    return line;
  };
  const uses = new Map<string, number>();
  return spansOf(text, CHUNK_WORDS, !HASH_COMMENTS.test(id)).map(({ start, end, headings }, place) => {
    const lines = `L${lineAt(start)}-L${lineAt(end)}`;
    // A very long line is several passages.
    const use = (uses.get(lines) ?? 0) + 1;
    uses.set(lines, use);
    const record = {
      id: `${id}#${lines}${use > 1 ? `.${use}` : ""}`,
      text: text.slice(start, end),
      source,
      context: `${id} ${headings}`.trim(),
    };
    return { kind: KIND.document, place, at, record };
  });
}

/** Passages whose words are unchanged keep their rows, and so their vectors. */
async function replacePassages(db: Db, scope: number, origin: number, rows: readonly PassageRow[]): Promise<void> {
  const old = await scopeRows(db, "passages", scope).select(["seq", "record"]).where("origin", "=", origin).execute();
  const byWords = new Map(old.map(({ seq, record }) => [embeddedText(decode(record)), seq]));
  const unused = new Set(old.map(({ seq }) => seq));
  const added: PassageRow[] = [];
  for (const row of rows) {
    const seq = byWords.get(embeddedText(decode(row.record)));
    if (seq === undefined || !unused.has(seq)) added.push(row);
    else {
      unused.delete(seq);
      await db.updateTable("passages").set(row).where("scope", "=", scope).where("seq", "=", seq).execute();
    }
  }
  await deletePassages(db, scope, "seq", [...unused], [KIND.document]);
  await addPassages(db, scope, origin, added);
  if (unused.size < old.length) await markChanged(db, scope);
}

function findDocument(db: Db, scope: number, id: string): Promise<{ seq: number; hash: string } | undefined> {
  return scopeRows(db, "documents", scope).select(["seq", "hash"]).where("id", "=", id).executeTakeFirst();
}

export async function writeDocument(
  store: Store,
  name: ScopeName,
  given: NewDocument,
): Promise<"added" | "changed" | "unchanged"> {
  const document = { ...given, text: given.text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n") };
  const { id, source, path, metadata } = document;
  const hash = fingerprint(JSON.stringify([document.text, source, path, metadata]));
  const known = await store.read(async (db) => findDocument(db, (await findScope(db, name))?.key ?? 0, id));
  if (known?.hash === hash) return "unchanged";

  const at = Date.now();
  const rows = passageRows(passagesOf(document, at));
  const record = JSON.stringify({ source, path, metadata, passages: rows.length, at } satisfies DocumentRecord);
  const file = path === undefined ? null : fileKeyOf(path);
  return store.write(async (db) => {
    const { key: scope } = await lockScope(db, name);
    const old = await findDocument(db, scope, id);
    const seq = old?.seq ?? (await takeSeqs(db, scope, 1));
    await db
      .insertInto("documents")
      .values({ scope, seq, id, hash, file, record })
      .onConflict((conflict) => conflict.columns(["scope", "seq"]).doUpdateSet({ hash, file, record }))
      .execute();
    if (old) await removeLabels(db, scope, seq);
    await addLabels(db, scope, seq, metadata ?? {});
    await replacePassages(db, scope, seq, rows);
    return old ? "changed" : "added";
  });
}

/** Returns how many of them there were. */
export function removeDocuments(store: Store, name: ScopeName, ids: readonly string[]): Promise<number> {
  return store.purge(async (db) => {
    const { key: scope } = await lockScope(db, name);
    const seqs: number[] = [];
    for (const batch of batches(ids)) {
      const deleted = await db
        .deleteFrom("documents")
        .where("scope", "=", scope)
        .where("id", "in", batch)
        .returning("seq")
        .execute();
      seqs.push(...deleted.map(({ seq }) => seq));
    }
    await deletePassages(db, scope, "origin", seqs, [KIND.document]);
    return seqs.length;
  });
}
