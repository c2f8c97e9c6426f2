// Adds files and folders, and keeps the collection in step with them.
import { existsSync } from "node:fs";
import { describe, HoldallError, invalidOption } from "../../base/errors.ts";
import { checkName } from "../../base/option-checks.ts";
import type { PassageIndex } from "../passages/passage-index.ts";
import type { ScopeName } from "../passages/scopes.ts";
import { fileKeyOf } from "../store/document-relations.ts";
import { Departures } from "./departed.ts";
import type { Added, FileDocuments } from "./documents.ts";
import { type Listing, listFiles, readContent } from "./files.ts";
import { allDocuments, documentsBy, type StoredDocument } from "./stored-documents.ts";
import { removeDocuments, writeDocument } from "./write-document.ts";

/** Any other fault is the store's, and would strike the next file too. */
const FAULTS_OF_A_FILE = ["INVALID_REQUEST", "INVALID_OPTIONS", "LIMIT_EXCEEDED", "NOT_FOUND"];

async function listingsOf({ path, id }: FileDocuments): Promise<Listing[]> {
  if (id !== undefined && Array.isArray(path)) throw invalidOption("id", id, "left out when path is a list");
  const prefix = id === undefined ? undefined : checkName("id", id);
  const listings: Listing[] = [];
  for (const given of [path].flat()) {
    if (typeof given !== "string" || !given)
      throw invalidOption("path", given, "the path of a file or folder, or a list of those");
    listings.push(await listFiles(given, prefix));
  }
  return listings;
}

/** A file that has only moved may take its id along. */
function checkOwners(listings: readonly Listing[], known: readonly StoredDocument[]): void {
  const owners = new Map(known.map((document) => [document.id, document]));
  for (const { named, files } of listings) {
    for (const { id, path } of files) {
      const owner = owners.get(id);
      if (!owner?.path || owner.path === path || owner.named?.path === named.path || !existsSync(owner.path)) continue;
      throw new HoldallError(
        "CONFLICT",
        `The id ${describe(id)} belongs to the file ${owner.path}. Give another id or collection, or remove that document.`,
      );
    }
  }
}

export async function addFiles(
  index: PassageIndex,
  name: ScopeName,
  given: FileDocuments,
  tally: Added,
): Promise<void> {
  const { store, observer } = index;
  const { metadata } = given;
  const listings = await listingsOf(given);
  const files = listings.flatMap((listing) => listing.files.map((file) => ({ ...file, named: listing.named })));
  const hasFolder = listings.some(({ named }) => named.isFolder);
  // What has left a folder can only be found among all documents.
  const stored = hasFolder
    ? await allDocuments(store, name)
    : await documentsBy(
        store,
        name,
        "id",
        files.map(({ id }) => id),
      );
  checkOwners(listings, stored);

  for (const [done, file] of files.entries()) {
    const { id, path } = file;
    try {
      checkName("id", id);
      tally[await writeDocument(index, name, { ...file, source: id, metadata, content: await readContent(path) })]++;
    } catch (error) {
      const isOneOfMany = hasFolder || Array.isArray(given.path);
      if (!isOneOfMany || !(error instanceof HoldallError) || !FAULTS_OF_A_FILE.includes(error.code)) throw error;
      tally.skipped.push({ path, code: error.code, message: error.message });
    }
    observer.onProgress({ task: "reading", done: done + 1, total: files.length });
  }
  for (const { root } of listings.filter((listing) => listing.files.length === 0)) {
    const message = `${root} has no files to add. Hidden files, links and what .gitignore names are passed over unless you name them.`;
    tally.skipped.push({ path: root, code: "NOT_FOUND", message });
  }

  const before = hasFolder
    ? stored
    : await documentsBy(
        store,
        name,
        "file",
        files.map(({ path }) => fileKeyOf(path)),
      );
  const departures = new Departures(before, listings, metadata);
  const gone = listings.flatMap((listing) => departures.from(listing));
  const renamed =
    hasFolder && tally.added > 0 && given.id === undefined
      ? departures.fromRenamed(await allDocuments(store, name))
      : [];
  if (gone.length + renamed.length > 0) tally.removed = await removeDocuments(store, name, [...gone, ...renamed]);
}
