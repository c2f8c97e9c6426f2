// What is known of forgotten facts: which entries hold one, and which of their clauses. Transcripts stay as they were, and
// whatever reads one for a model asks here first.

import { type JsonObject, parseJson } from "../../base/json/object.ts";
import { type Piece, type Reading, type Wire, wireOf } from "../../core/formats/index.ts";
import { checkLetters } from "../../core/outline/marks.ts";
import { familyEntriesAt, type LoggedEntry, readEntries, readingOf } from "../log/entries.ts";
import { fingerprint } from "../log/identity.ts";
import type { Link, Log } from "../log/log.ts";
import type { SessionState } from "../log/records.ts";
import type { LockedScope } from "../passages/scopes.ts";
import { type Db, type ScopeRow, whereIn } from "../store/tables.ts";
import { FACT_ID } from "./fact.ts";
import { goneResults, markOf, resultsIn, withResults } from "./search-results.ts";

/** The ids of forgotten facts, the hashes of the entries that hold one, and the marks of clauses and search results. */
export type Forgotten = ReadonlySet<string>;

export const STRUCK = "[forgotten]";
const CLAUSE_BREAK = /([\n"。！？，；]|[.,;!?] )/;

/** Says that an entry's clauses are marked one by one. Formats 1 and 2 marked only whole entries. */
export const inPartMark = (hash: string): string => `part ${hash}`;
export const clauseMark = (hash: string, clause: string): string => fingerprint(JSON.stringify([hash, clause]));

const marksOf = (db: Db, kind: ScopeRow["kind"]) =>
  db
    .selectFrom("scopes")
    .innerJoin("forgotten", "forgotten.scope", "scopes.key")
    .select("hash")
    .where("kind", "=", kind);

export async function readForgotten(db: Db, user: string): Promise<Forgotten> {
  const rows = await marksOf(db, "user").where("scopes.name", "=", user).execute();
  return new Set(rows.map(({ hash }) => hash));
}

export function addMarks(scope: LockedScope, marks: readonly string[]): Promise<void> {
  const rows = [...new Set(marks)].map((hash) => ({ hash }));
  return scope.insert("forgotten", rows, "skip");
}

/** Those of the ids whose facts a shared scope has forgotten. */
export async function forgottenInScopes(db: Db, ids: readonly string[]): Promise<string[]> {
  return (await whereIn(marksOf(db, "shared"), "hash", [...new Set(ids)])).map(({ hash }) => hash);
}

/** By session and ref, the entries that were recalled. Only those that cite a fact or hold a passage are kept. */
const recalled = new WeakMap<Log, Map<string, Reading[]>>();

/** The entries that these hold a recall of. A client may have trimmed one, or it may be a sub-agent's. */
async function recalledIn(log: Log, entries: readonly Reading[]): Promise<Reading[]> {
  const refsIn = ({ pieces }: Reading): string[] =>
    resultsIn(pieces).flatMap(({ kind, id }) => (kind === "recall" ? id : []));
  const known = recalled.get(log) ?? new Map<string, Reading[]>();
  recalled.set(log, known);
  const refs = new Set(entries.flatMap(refsIn));
  // The loop also visits what it adds.
  for (const ref of refs) {
    const found = known.has(ref) ? [] : await log.store.read((db) => familyEntriesAt(db, log.name, ref));
    const citing = found.filter(({ pieces }) => factIdsIn(pieces).length + resultsIn(pieces).length > 0);
    if (found.length > 0) known.set(ref, citing);
    for (const earlier of known.get(ref)?.flatMap(refsIn) ?? []) refs.add(earlier);
  }
  return [...refs].flatMap((ref) => known.get(ref) ?? []);
}

/** All that is forgotten, removed or outside `reach` of what these entries may hold. */
export async function forgottenAmong(
  log: Log,
  given: readonly Reading[],
  { reach, hasMarks = true }: Pick<SessionState, "reach"> & { hasMarks?: boolean } = log.state,
): Promise<Forgotten> {
  const { user } = log.name;
  const entries = [...(await recalledIn(log, given)), ...given];
  const ids = entries.flatMap(({ pieces }) => factIdsIn(pieces));
  const results = entries.flatMap(({ pieces }) => resultsIn(pieces));
  if (!hasMarks && ids.length + results.length === 0) return new Set();
  const forgotten = await log.store.read(async (db) => {
    const own = hasMarks ? await readForgotten(db, user) : [];
    const gone = results.length > 0 ? await goneResults(db, user, results, reach) : [];
    return new Set([...own, ...(await forgottenInScopes(db, ids)), ...gone.map(markOf)]);
  });
  // What was recalled from such an entry goes too, and so does a recall of that. A later recall is of its struck form, which has other letters.
  for (let size = 0; size < forgotten.size; ) {
    size = forgotten.size;
    for (const { role, pieces } of entries)
      if (isForgotten(forgotten, "", pieces))
        forgotten.add(markOf({ kind: "recall", origin: checkLetters(role, pieces), at: undefined }));
  }
  return forgotten;
}

/** An entry's pieces are read once, and a session asks about them at every call. */
const cited = new WeakMap<readonly Piece[], string[]>();

export function factIdsIn(pieces: readonly Piece[]): string[] {
  const ids = cited.get(pieces) ?? pieces.flatMap(({ text }) => (text.includes("fact-") && text.match(FACT_ID)) || []);
  cited.set(pieces, ids);
  return ids;
}

/** An entry that was never marked, such as a search result from a shared scope, is still known by the id that it cites. */
export function isForgotten(forgotten: Forgotten, hash: string, pieces: readonly Piece[]): boolean {
  return (
    forgotten.size > 0 &&
    [hash, ...factIdsIn(pieces), ...resultsIn(pieces).map(markOf)].some((mark) => forgotten.has(mark))
  );
}

/** Shows every clause to `strikes`, and replaces those that it picks. JSON is read value by value, so that it stays JSON. */
export function struckText(text: string, strikes: (clause: string) => boolean): string {
  const inProse = (prose: string): string =>
    prose
      .split(CLAUSE_BREAK)
      .map((part, i) => (i % 2 === 0 && part.trim() && strikes(part) ? STRUCK : part))
      .join("");
  const json = /^\s*[{[]/.test(text) ? parseJson(text) : undefined;
  if (json === undefined) return inProse(text);
  const struck = JSON.stringify(json, (_, value: unknown) => {
    if (typeof value === "string") return struckText(value, strikes);
    return typeof value === "number" && strikes(String(value)) ? STRUCK : value;
  });
  return struck === JSON.stringify(json) ? text : struck;
}

/** What may be shown of one piece of an entry that `isForgotten`. */
export function shownText(forgotten: Forgotten, hash: string, piece: Piece): string {
  if (forgotten.size === 0) return piece.text;
  // The other results of a search stay.
  const text = withResults(piece.text, (result) => (forgotten.has(markOf(result)) ? STRUCK : undefined));
  if (forgotten.has(inPartMark(hash))) return struckText(text, (clause) => forgotten.has(clauseMark(hash, clause)));
  const isHeld = forgotten.has(hash) || text.match(FACT_ID)?.some((id) => forgotten.has(id));
  return isHeld ? struckText(text, () => true) : text;
}

/** Signed parts cannot be edited. Thinking can be left out whole, unless the provider still needs it for the turn under way. */
export function struckEntry(
  forgotten: Forgotten,
  wire: Wire,
  { hash, entry }: { hash: string; entry: JsonObject },
  keepsThinking = false,
): JsonObject {
  const words: string[] = [];
  let [isOnlyWords, isSigned] = [true, false];
  const edited = wire.walk(entry, "entry", (piece) => {
    const shown = shownText(forgotten, hash, piece);
    if (piece.kind === "text") words.push(shown);
    else if (piece.kind !== "reasoning") isOnlyWords = false;
    if (shown === piece.text) return undefined;
    if (piece.kind === "reasoning") return keepsThinking ? undefined : null;
    isSigned ||= piece.locked === true;
    return piece.locked ? undefined : shown;
  });
  // An answer in words needs no signature, so it can be said anew.
  const isSaidAnew = isSigned && isOnlyWords && wire.roleOf(entry, "entry") === "model";
  return isSaidAnew ? wire.say("model", words.join("\n")) : (edited ?? entry);
}

export interface Shown extends LoggedEntry {
  /** The same entry as the log has it. */
  stored: LoggedEntry;
}

/** Logged entries as a request would have them. Whatever reads a transcript for a model reads it through this. */
export async function readShown(log: Log, links: readonly Link[]): Promise<Shown[]> {
  const entries = await readEntries(log, links);
  const forgotten = await forgottenAmong(log, entries);
  return entries.map((stored) => {
    if (!isForgotten(forgotten, stored.hash, stored.pieces)) return { ...stored, stored };
    const struck = readingOf(log.format, stored, struckEntry(forgotten, wireOf(log.format), stored));
    // What is signed stays in the entry, but need not be read out.
    for (const piece of struck.pieces) if (piece.locked) piece.text = shownText(forgotten, stored.hash, piece);
    return { ...struck, stored };
  });
}
