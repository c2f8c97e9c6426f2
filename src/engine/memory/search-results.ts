// A tool's result may hold passages that Holdall found. The transcript keeps it for good, so whatever reads one for a model
// asks whether each passage may still be shown.

import { isObject, parseJson } from "../../base/json/object.ts";
import type { Piece } from "../../core/formats/index.ts";
import { documentsInReach } from "../documents/stored-documents.ts";
import { fingerprint } from "../log/identity.ts";
import { originOf, type SessionState } from "../log/records.ts";
import { sessionRow } from "../log/sessions.ts";
import { userScope } from "../passages/scopes.ts";
import { REMOVED, removalsSince, sessionSubject } from "../store/guard.ts";
import { type Db, whereIn } from "../store/tables.ts";
import { FACT_ID, readFacts } from "./fact.ts";

export interface Result {
  id: string;
  kind: "fact" | "session" | "document" | "recall";
  /** The id of its fact, session or document, or the check letters of the entry that was recalled. */
  origin: string;
  /** For a document: when it had last changed. Earlier releases did not say. */
  at: number | undefined;
  isShared: boolean;
}

const PASSAGE_ID = /"id\\*": ?\\*"(fact-|e\d+-[a-z]{3}|[^"]*#)/;

function resultIn(value: unknown): Result | undefined {
  if (!isObject(value) || typeof value.id !== "string" || typeof value.text !== "string") return undefined;
  const { id, at, source, scope } = value;
  const letters = /^e\d+-([a-z]{3})$/.exec(id)?.[1];
  const { kind, origin } = letters ? ({ kind: "recall", origin: letters } as const) : originOf(id);
  if (kind === "fact" ? id.match(FACT_ID)?.[0] !== id : typeof source !== "string") return undefined;
  return { id, kind, origin, at: Date.parse(String(at)) || undefined, isShared: scope !== undefined };
}

/** What stands for a result among the forgotten marks. For a fact, that is its id. */
export const markOf = ({ kind, origin, at }: Omit<Result, "id" | "isShared">): string =>
  kind === "fact" ? origin : `${kind} ${origin} ${kind === "document" ? at : ""}`;

/** Clients wrap a result in JSON of their own, or put lines of their own around it. Nothing else of it changes. */
export function withResults(text: string, replace: (result: Result) => string | undefined): string {
  if (!PASSAGE_ID.test(text)) return text;
  const [start, end] = [text.search(/\[\s*["{]|\{\s*"/), Math.max(text.lastIndexOf("]"), text.lastIndexOf("}")) + 1];
  const json = parseJson(text.slice(start, end));
  const replaced = JSON.stringify(json, (_, value: unknown) => {
    if (typeof value === "string") return withResults(value, replace);
    const result = resultIn(value);
    return (result && replace(result)) ?? value;
  });
  return replaced === JSON.stringify(json) ? text : text.slice(0, start) + replaced + text.slice(end);
}

const known = new WeakMap<readonly Piece[], Result[]>();

export function resultsIn(pieces: readonly Piece[]): Result[] {
  const results = known.get(pieces) ?? [];
  if (!known.has(pieces)) for (const { text } of pieces) withResults(text, (result) => void results.push(result));
  known.set(pieces, results);
  return results;
}

/** A collection keeps this mark of a document that was removed or rewritten. */
export const formerDocumentMark = (id: string): string => fingerprint(`document ${id}`);

/** A result may come from another store, so it is gone only if this one has removed what it names. */
export async function goneResults(db: Db, user: string, results: Result[], reach: SessionState["reach"]) {
  const originsOf = (kind: Result["kind"]): string[] => [
    ...new Set(results.flatMap((result) => (result.kind === kind && !result.isShared ? result.origin : []))),
  ];
  const ids = originsOf("document");
  const marks = await whereIn(db.selectFrom("forgotten").select("hash"), "hash", ids.map(formerDocumentMark));
  const former = new Set(marks.map(({ hash }) => hash));
  const present = await documentsInReach(db, ids);
  const searched = reach ? await documentsInReach(db, ids, { collections: reach.collections }) : [];
  const allowed = reach ? await documentsInReach(db, ids, reach) : [];

  const removed = new Set((await removalsSince(db, user, 0)).map(({ subject }) => subject));
  const wasErased = removed.has(REMOVED.everything);
  const gone = new Set(wasErased ? originsOf("fact") : []);
  for (const { id } of gone.size > 0 ? await readFacts(db, userScope(user), { history: true }) : []) gone.delete(id);
  for (const id of originsOf("session")) {
    const mayBeGone = wasErased || removed.has(REMOVED.idleSessions) || removed.has(sessionSubject(id));
    if (mayBeGone && !(await sessionRow(db, { user, id }))) gone.add(id);
  }

  return results.filter(({ kind, origin, at }) => {
    if (kind !== "document") return kind !== "recall" && gone.has(origin);
    const isIn = (documents: typeof present): boolean =>
      documents.some((document) => document.id === origin && (at ?? document.at) === document.at);
    return isIn(present) ? isIn(searched) && !isIn(allowed) : former.has(formerDocumentMark(origin));
  });
}
