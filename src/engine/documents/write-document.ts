import { hash as digest } from "node:crypto";
import { describe, HoldallError } from "../../base/errors.ts";
import { fingerprint } from "../log/identity.ts";
import { addMarks } from "../memory/forgotten.ts";
import { formerDocumentMark } from "../memory/search-results.ts";
import type { PassageIndex } from "../passages/passage-index.ts";
import { type LockedScope, lockScope, lockScopeIfAny, type ScopeName, scopeKey } from "../passages/scopes.ts";
import {
  deletePassages,
  embeddedText,
  KIND,
  type NewPassage,
  type PassageRow,
  passageRows,
} from "../passages/write-passages.ts";
import { decode } from "../store/codec.ts";
import { fileKeyOf } from "../store/second-format.ts";
import type { Store } from "../store/store.ts";
import { whereIn } from "../store/tables.ts";
import { createBreather } from "../waiting.ts";
import type { DocumentMetadata } from "./metadata.ts";
import { type Content, READING_VERSION, reading } from "./readers/read.ts";
import { readDocument } from "./readers/unpacker.ts";
import {
  contestedName,
  type DocumentRecord,
  findDocument,
  isSameMetadata,
  type StoredDocument,
  setLabels,
} from "./stored-documents.ts";

export interface NewDocument extends Omit<DocumentRecord, "passages" | "at"> {
  id: string;
  content: Content;
  replace?: boolean | undefined;
}

type Outcome = "added" | "changed" | "unchanged";

/** The metadata that a document has once it is added over `old`. It throws if that would take it from whoever finds it now. */
export function metadataAfter(
  old: StoredDocument | undefined,
  { metadata, replace }: Pick<NewDocument, "metadata" | "replace">,
): DocumentMetadata | undefined {
  if (replace || !old?.metadata) return metadata;
  const name = contestedName(old.metadata, metadata);
  if (name === undefined) return { ...old.metadata, ...metadata };
  throw new HoldallError(
    "CONFLICT",
    `The id ${describe(old.id)} belongs to a document with another ${describe(name)} in its metadata. Give another id, or set replace if it is the same document.`,
  );
}

function hashOf(content: Content): string {
  const data = "text" in content ? content.text : content.bytes;
  return fingerprint(`${READING_VERSION} ${content.kind} ${digest("sha256", data)}`);
}

async function passagesOf({ observer }: PassageIndex, document: NewDocument, at: number): Promise<NewPassage[]> {
  const { id, source, path = id, content } = document;
  const { splits, warnings } = await reading(path, () => readDocument(content));
  for (const { code, message } of warnings) observer.onWarning({ code, message: `${path} ${message}` });
  return splits.map(({ text, cited, heading }, place) => {
    const record = { id: `${id}#${cited}`, text, source, context: `${id} ${heading}`.trim() };
    return { kind: KIND.document, origin: 0, place, at, record };
  });
}

/** Passages whose words are unchanged keep their rows, and so their vectors. */
async function replacePassages(scope: LockedScope, origin: number, rows: readonly PassageRow[]): Promise<void> {
  const old = await scope.select("passages").select(["seq", "record"]).where("origin", "=", origin).execute();
  const breathe = createBreather();
  const wordsOf = ({ record }: { record: string }): string => embeddedText(decode(record));
  const byWords = new Map<string, number>();
  for (const row of old) {
    byWords.set(wordsOf(row), row.seq);
    await breathe();
  }
  const unused = new Set(old.map(({ seq }) => seq));
  const [added, kept]: [PassageRow[], (PassageRow & { seq: number })[]] = [[], []];
  for (const row of rows) {
    const seq = (old.length > 0 && byWords.get(wordsOf(row))) || 0;
    if (unused.delete(seq)) kept.push({ ...row, origin, seq });
    else added.push({ ...row, origin });
    await breathe();
  }
  await scope.insert("passages", kept, ["scope", "seq"]);
  await deletePassages(scope, "seq", [...unused], [KIND.document]);
  await scope.append("passages", added);
  if (unused.size < old.length) await scope.markChanged();
}

/** If the store has this content, the document is not read again, though it may have moved or have new metadata. */
export async function writeDocument(index: PassageIndex, name: ScopeName, document: NewDocument): Promise<Outcome> {
  const { id, source, path, named } = document;
  const hash = hashOf(document.content);
  const ifSameText = (old: StoredDocument | undefined): StoredDocument | undefined =>
    old?.hash === hash && old.source === source ? old : undefined;
  const known = ifSameText(await index.store.read(async (db) => findDocument(db, await scopeKey(db, name), id)));
  const isInPlace = known && JSON.stringify([known.path, known.named]) === JSON.stringify([path, named]);
  if (isInPlace && isSameMetadata(known.metadata, metadataAfter(known, document))) return "unchanged";

  const now = Date.now();
  const rows = known ? undefined : await passageRows(await passagesOf(index, document, now));
  const outcome = await index.store.write(async (db): Promise<Outcome | undefined> => {
    const scope = await lockScope(db, name);
    const old = await findDocument(db, scope.key, id);
    const text = rows ? { passages: rows.length, at: now } : ifSameText(old);
    // Another writer has replaced it since. That text must not get this metadata, so this one is read after all.
    if (!text) return undefined;
    const seq = old?.seq ?? (await scope.takeSeqs(1));
    const metadata = metadataAfter(old, document);
    const record: DocumentRecord = { source, path, named, metadata, passages: text.passages, at: text.at };
    const file = path === undefined ? null : fileKeyOf(path);
    await scope.insert("documents", [{ seq, id, hash, file, record: JSON.stringify(record) }], ["scope", "seq"]);
    if (metadata || old?.metadata) await setLabels(scope, seq, metadata);
    if (!rows) return isSameMetadata(old?.metadata, metadata) ? "unchanged" : "changed";
    await replacePassages(scope, seq, rows);
    if (old) await addMarks(scope, [formerDocumentMark(id)]);
    return old ? "changed" : "added";
  });
  return outcome ?? writeDocument(index, name, document);
}

/** Returns how many of them there were. */
export function removeDocuments(store: Store, name: ScopeName, ids: readonly string[]): Promise<number> {
  return store.purge(async (db) => {
    const scope = await lockScopeIfAny(db, name);
    if (!scope) return 0;
    const deleted = await whereIn(scope.delete("documents").returningAll(), "id", ids);
    const marks = deleted.map(({ id }) => formerDocumentMark(id));
    await addMarks(scope, marks);
    const seqs = deleted.map(({ seq }) => seq);
    await deletePassages(scope, "origin", seqs, [KIND.document]);
    return seqs.length;
  });
}
