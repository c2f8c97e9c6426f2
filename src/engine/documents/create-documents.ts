import { checkLimit, describe, HoldallError, invalidOption } from "../../base/errors.ts";
import { checkFlag, checkName, checkOptionNames } from "../../base/option-checks.ts";
import type { Passage } from "../../core/search/passage.ts";
import { select } from "../../core/search/select.ts";
import type { PassageIndex } from "../passages/passage-index.ts";
import { collectionScope } from "../passages/scopes.ts";
import { fillOf } from "../passages/search-options.ts";
import { addFiles } from "./add-files.ts";
import type { Added, DocumentPassage, Documents, TextDocument } from "./documents.ts";
import { checkMetadata, checkWhere } from "./metadata.ts";
import { contentOfText, MOST_DOCUMENT_CHARACTERS } from "./readers/read.ts";
import { documentsIn } from "./stored-documents.ts";
import { removeDocuments, writeDocument } from "./write-document.ts";

export function createDocuments(index: PassageIndex, collection: string): Documents {
  const { store } = index;
  const name = collectionScope(collection);

  async function addText({ id, text, source = id, metadata, replace }: TextDocument, tally: Added): Promise<void> {
    checkName("id", id);
    if (typeof text !== "string") throw invalidOption("text", text, "a string");
    if (typeof source !== "string" || source.length > 2048)
      throw invalidOption("source", source, "a string of at most 2048 characters");
    checkLimit("text", text.length, MOST_DOCUMENT_CHARACTERS, "characters", "Split it");
    tally[await writeDocument(index, name, { id, source, metadata, replace, content: contentOfText(id, text) })]++;
  }

  async function withMetadata(passages: Passage[]): Promise<DocumentPassage[]> {
    const documentOf = ({ id }: Passage): string => id.slice(0, id.lastIndexOf("#"));
    const documents = await documentsIn(store, name, "id", [...new Set(passages.map(documentOf))]);
    const byId = new Map(documents.map(({ id, metadata }) => [id, metadata]));
    return passages.map((passage) => {
      const metadata = byId.get(documentOf(passage));
      return metadata ? { ...passage, metadata } : passage;
    });
  }

  return {
    async add(document) {
      const isFile = typeof document === "object" && document !== null && "path" in document;
      checkOptionNames(document, [...(isFile ? ["path", "id"] : ["id", "text", "source"]), "metadata", "replace"]);
      checkMetadata(document.metadata);
      checkFlag("replace", document.replace);
      const tally: Added = { added: 0, changed: 0, unchanged: 0, removed: 0, skipped: [] };
      await (isFile ? addFiles(index, name, document, tally) : addText(document, tally));
      await index.embedNew(name);
      return tally;
    },

    async search(query, options = {}) {
      const fill = fillOf(query, options, ["where"]);
      const { where } = options;
      checkWhere("where", where);
      const found = await index.candidates({ scopes: [name], query, budget: fill.budget, where });
      return withMetadata(select(found, query, fill));
    },

    list: async () =>
      (await documentsIn(store, name)).map(({ id, source, passages, at, metadata }) => ({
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
