import { existsSync } from "node:fs";
import { sep } from "node:path";
import { describe, HoldallError, invalidOption } from "../../base/errors.ts";
import { checkLimit } from "../../base/limits.ts";
import { checkName, checkOptionNames } from "../../base/option-checks.ts";
import { select } from "../../core/search/select.ts";
import type { PassageIndex } from "../passages/passage-index.ts";
import { findScope, type ScopeName } from "../passages/scopes.ts";
import { fillOf } from "../passages/search-options.ts";
import { decode } from "../store/codec.ts";
import { scopeRows } from "../store/tables.ts";
import type { Added, Documents, FileDocuments, TextDocument } from "./documents.ts";
import { listFiles, readTextFile } from "./files.ts";
import { checkMetadata, checkWhere } from "./metadata.ts";
import { type DocumentRecord, MOST_DOCUMENT_CHARACTERS, removeDocuments, writeDocument } from "./write-document.ts";

export const collectionScope = (name: string): ScopeName => ({ kind: "collection", name });

export function createDocuments(index: PassageIndex, collection: string): Documents {
  const { store, observer } = index;
  const name = collectionScope(collection);

  async function stored(): Promise<(DocumentRecord & { id: string })[]> {
    const rows = await store.read(async (db) =>
      scopeRows(db, "documents", (await findScope(db, name))?.key ?? 0)
        .select(["id", "record"])
        .orderBy("seq")
        .execute(),
    );
    return rows.map(({ id, record }) => ({ id, ...decode<DocumentRecord>(record) }));
  }

  async function addText({ id, text, source = id, metadata }: TextDocument, tally: Added): Promise<void> {
    checkName("id", id);
    if (typeof text !== "string") throw invalidOption("text", text, "a string");
    if (typeof source !== "string" || source.length > 2048)
      throw invalidOption("source", source, "a string of at most 2048 characters");
    checkLimit("text", text.length, MOST_DOCUMENT_CHARACTERS, "characters", "Split it");
    tally[await writeDocument(store, name, { id, text, source, metadata })]++;
  }

  async function addFiles({ path: given, id: prefix, metadata }: FileDocuments, tally: Added): Promise<void> {
    if (typeof given !== "string" || !given) throw invalidOption("path", given, "the path of a file or folder");
    const { root, isFolder, files } = await listFiles(
      given,
      prefix === undefined ? undefined : checkName("id", prefix),
    );
    const owners = new Map((await stored()).map(({ id, path }) => [id, path]));
    // A file that has only moved may take its id along.
    const clash = files.find(({ id, path }) => (owners.get(id) ?? path) !== path && existsSync(owners.get(id) ?? ""));
    if (clash)
      throw new HoldallError(
        "CONFLICT",
        `The id ${describe(clash.id)} belongs to the file ${owners.get(clash.id)}. Give another id or collection, or remove that document.`,
      );
    for (const [done, { id, path }] of files.entries()) {
      const text = await readTextFile(path)
        .then((read) => checkName("id", id) && read)
        .catch((error: HoldallError) => {
          if (!isFolder) throw error;
          tally.skipped.push({ path, code: error.code, message: error.message });
        });
      if (typeof text === "string") tally[await writeDocument(store, name, { id, text, source: id, path, metadata })]++;
      observer.onProgress({ task: "reading", done: done + 1, total: files.length });
    }
    const present = new Set(files.map(({ id }) => id));
    const isInside = (path = ""): boolean => path === root || path.startsWith(root.endsWith(sep) ? root : root + sep);
    const gone = (await stored()).filter(({ id, path }) => isInside(path) && !present.has(id));
    if (gone.length > 0)
      tally.removed = await removeDocuments(
        store,
        name,
        gone.map(({ id }) => id),
      );
  }

  return {
    async add(document) {
      const isFile = typeof document === "object" && document !== null && "path" in document;
      checkOptionNames(document, isFile ? ["path", "id", "metadata"] : ["id", "text", "source", "metadata"]);
      checkMetadata(document.metadata);
      const tally: Added = { added: 0, changed: 0, unchanged: 0, removed: 0, skipped: [] };
      await (isFile ? addFiles(document, tally) : addText(document, tally));
      await index.embedNew(name);
      return tally;
    },

    async search(query, options = {}) {
      const fill = fillOf(query, options, ["where"]);
      const { where } = options;
      checkWhere("where", where);
      return select(await index.candidates({ scopes: [name], query, budget: fill.budget, where }), query, fill);
    },

    list: async () =>
      (await stored()).map(({ id, source, passages, at, metadata }) => ({
        id,
        source,
        passages,
        at: new Date(at),
        ...(metadata && { metadata }),
      })),

    async remove(id) {
      if ((await removeDocuments(store, name, [checkName("id", id)])) === 0)
        throw new HoldallError("NOT_FOUND", `The collection ${describe(collection)} has no document ${describe(id)}.`);
    },
  };
}
