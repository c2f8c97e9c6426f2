// Adds files and folders, and keeps the collection in step with them.

import { existsSync, statSync } from "node:fs";
import { basename } from "node:path";
import { describe, HoldallError, invalidOption } from "../../base/errors.ts";
import { checkName } from "../../base/option-checks.ts";
import type { PassageIndex } from "../passages/passage-index.ts";
import type { ScopeName } from "../passages/scopes.ts";
import { fileKeyOf } from "../store/second-format.ts";
import { departuresAmong } from "./departed.ts";
import type { Added, FileDocuments } from "./documents.ts";
import { type Listing, listFiles, type Named, readContent } from "./files.ts";
import type { Content } from "./readers/read.ts";
import { contestedName, documentsIn, type StoredDocument } from "./stored-documents.ts";
import { metadataAfter, removeDocuments, writeDocument } from "./write-document.ts";

// A folder of documents often has a key or a list of passwords in it, which must not reach a model.

const BY_NAME = [
  /^(id_(rsa|dsa|ecdsa|ed25519)(_\w+)?|kubeconfig|htpasswd|_netrc|wp-config\.php)$/i,
  /\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|env|tfvars|tfstate(\.backup)?|ovpn)$/i,
  /(^|[-_. ])(credentials|secrets|passwords|(api|access)[-_]?keys?|service[-_]?account([-_]?key)?)(\.\w+)?\.(json|ya?ml|toml|ini|cfg|conf|properties|csv|txt|xlsx)$/i,
  /^(credentials|secrets|(tokens?|secret|password)\.(json|ya?ml|txt)|client_secret.*\.json)$/i,
];
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----[\s\S]{0,200}?[A-Za-z\d+/]{60}/;

const isNamedAsCredentials = (path: string): boolean => BY_NAME.some((name) => name.test(basename(path)));

const holdsPrivateKey = (content: Content): boolean => "text" in content && PRIVATE_KEY.test(content.text);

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
function checkOwners(listings: readonly Listing[], owners: ReadonlyMap<string, StoredDocument>): void {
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

/** Credentials are read only if the caller names the file itself, or once did. */
async function readWanted(
  path: string,
  named: Named,
  old: StoredDocument | undefined,
): Promise<{ content: Content; named: Named }> {
  const content = named.isFolder && isNamedAsCredentials(path) ? undefined : await readContent(path);
  if (content && !(named.isFolder && holdsPrivateKey(content))) return { content, named };
  if (old?.path === path && old.named?.isFolder === false) return readWanted(path, old.named, old);
  throw new HoldallError(
    "INVALID_REQUEST",
    `${path} seems to hold credentials. If it does not, add it by its own name.`,
  );
}

/** Unchanged content is not read again, so only a file that cannot be opened may still be as it was stored. */
function isOutdated(old: StoredDocument, path: string, fault: HoldallError): boolean {
  if (fault.code !== "NOT_FOUND") return true;
  return (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) > old.at;
}

export async function addFiles(
  index: PassageIndex,
  name: ScopeName,
  given: FileDocuments,
  tally: Added,
): Promise<void> {
  const { store, observer } = index;
  const { metadata, replace } = given;
  const listings = await listingsOf(given);
  const files = listings.flatMap((listing) => listing.files.map((file) => ({ ...file, named: listing.named })));
  const hasFolder = listings.some(({ named }) => named.isFolder);
  const [ids, fileKeys] = [files.map(({ id }) => id), files.map(({ path }) => fileKeyOf(path))];
  // What has left a folder can only be found among all documents.
  const stored = hasFolder ? await documentsIn(store, name) : await documentsIn(store, name, "id", ids);
  const known = new Map(stored.map((document) => [document.id, document]));
  checkOwners(listings, known);
  // Another tenant's id is refused before any file is added.
  for (const id of ids) metadataAfter(known.get(id), given);

  for (const [done, file] of files.entries()) {
    const { id, path } = file;
    const old = known.get(id);
    try {
      checkName("id", id);
      const read = await readWanted(path, file.named, old);
      tally[await writeDocument(index, name, { id, path, source: id, metadata, replace, ...read })]++;
    } catch (error) {
      if (!(error instanceof HoldallError) || !FAULTS_OF_A_FILE.includes(error.code)) throw error;
      if (old?.path !== undefined && isOutdated(old, path, error)) {
        tally.removed += await removeDocuments(store, name, [id]);
        error.message += " Its earlier version was removed.";
      }
      if (!hasFolder && !Array.isArray(given.path)) throw error;
      tally.skipped.push({ path, code: error.code, message: error.message });
    }
    observer.onProgress({ task: "reading", done: done + 1, total: files.length });
  }
  for (const { root } of listings.filter((listing) => listing.files.length === 0)) {
    const message = `${root} has no files to add. Hidden files, links and what .gitignore names are passed over unless you name them.`;
    tally.skipped.push({ path: root, code: "NOT_FOUND", message });
  }

  const before = hasFolder ? stored : await documentsIn(store, name, "file", fileKeys);
  const own = before.filter((document) => replace || contestedName(document.metadata, metadata) === undefined);
  const departures = departuresAmong(own, listings, metadata);
  const mayHaveMoved = hasFolder && tally.added > 0 && given.id === undefined;
  const renamed = mayHaveMoved ? departures.fromRenamed(await documentsIn(store, name)) : [];
  const gone = [...listings.flatMap(departures.from), ...renamed].map(({ id }) => id);
  if (gone.length > 0) tally.removed += await removeDocuments(store, name, gone);
}
