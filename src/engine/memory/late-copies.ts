// A copy of a fact can reach the store after `forget`: an answer that was on its way, or a transcript that a framework kept.
// To know such a copy, the hashes of the fact's words are kept for a while. What the user says afterwards is no copy.

import { type Reading, readPieces, wireOf } from "../../core/formats/index.ts";
import type { Branch } from "../log/branches.ts";
import { readBackTo } from "../log/entries.ts";
import type { Log } from "../log/log.ts";
import { type LockedScope, lockScope, scopeKey, userScope } from "../passages/scopes.ts";
import { decode, decodeEntry } from "../store/codec.ts";
import type { Guard } from "../store/guard.ts";
import { type Db, scopeRows, whereIn } from "../store/tables.ts";
import type { Stored } from "./fact.ts";
import { addMarks, inPartMark } from "./forgotten.ts";
import { Holders, textIn } from "./source-search.ts";
import { factsStatedBy, inFull, type Wording, wordingOf } from "./stating.ts";
import { ownWords } from "./utterances.ts";

/** docs/memory.md states both bounds. */
const KEPT = { ms: 30 * 86_400_000, facts: 1000 };

interface Recent {
  seq: number;
  at: number;
  id: string;
  wording: Wording;
}

export async function keepWordings(scope: LockedScope, facts: readonly Stored[]): Promise<void> {
  const records = facts.slice(0, KEPT.facts).map(({ id, text }) => JSON.stringify({ id, wording: wordingOf(text) }));
  const rows = records.map((record) => ({ at: Date.now(), record }));
  await scope.append("wordings", rows);
  const latest = scope.select("wordings").select("seq").orderBy("at", "desc").limit(KEPT.facts);
  await scope.delete("wordings").where("seq", "not in", latest).execute();
}

function dropWordings(scope: LockedScope, recent: readonly Recent[]): Promise<unknown> {
  return whereIn(scope.delete("wordings"), "seq", [...new Set(recent.map(({ seq }) => seq))]);
}

export async function markHolders(scope: LockedScope, { found }: Holders): Promise<void> {
  const entries = [...found.keys()];
  const known = await markedAmong(scope.db, scope.key, [...entries, ...entries.map(inPartMark)]);
  const marks = [...found].flatMap(([hash, clauses]) =>
    known.has(hash) && !known.has(inPartMark(hash)) ? [] : [hash, inPartMark(hash), ...clauses],
  );
  await addMarks(scope, marks);
}

async function recentlyForgotten(db: Db, scope: number): Promise<Recent[]> {
  const rows = await scopeRows(db, "wordings", scope).select(["seq", "at", "record"]).execute();
  return rows.map(({ seq, at, record }) => ({ seq, at, ...decode<Pick<Recent, "id" | "wording">>(record) }));
}

/** A function from a text to those of the facts that it has every word of. */
function repeatedBy(recent: readonly Recent[]): (text: string) => Recent[] {
  const statedIn = factsStatedBy(recent, ({ wording }) => inFull(wording));
  return (text) => (recent.length > 0 ? [...statedIn(text)] : []);
}

/**
 * The statements that may be written to a scope. One that repeats a forgotten fact is a copy if the write was under
 * way during `forget`, and otherwise states the fact again.
 */
export async function withoutLateCopies<Said extends { text: string }>(
  scope: LockedScope,
  guard: Guard,
  statements: readonly Said[],
): Promise<readonly Said[]> {
  const repeated = repeatedBy(await recentlyForgotten(scope.db, scope.key));
  if (guard.wasOvertaken) return statements.filter(({ text }) => repeated(text).length === 0);
  await dropWordings(scope, statements.map(({ text }) => text).flatMap(repeated));
  return statements;
}

const opensTurn = (reading: Reading): boolean => reading.role !== "model" && ownWords(reading) !== "";

async function markedAmong(db: Db, scope: number, hashes: readonly string[]): Promise<Set<string>> {
  const rows = await whereIn(scopeRows(db, "forgotten", scope).select("hash"), "hash", hashes);
  return new Set(rows.map(({ hash }) => hash));
}

/**
 * Marks the copies among the entries that a branch adds, before they are sent or logged. A turn that the user opened after
 * `forget` holds none, since its model was not shown the fact. If it repeats a marked entry, that mark is lifted.
 */
export async function markLateCopies(guard: Guard, log: Log, branch: Branch): Promise<void> {
  if (!guard.followsRemoval || branch.entries.length === 0) return;
  const hashes = branch.entries.map(({ hash }) => hash);
  const { kept, marked } = await guard.store.read(async (db) => {
    const scope = await scopeKey(db, userScope(log.name.user));
    return { kept: await recentlyForgotten(db, scope), marked: await markedAmong(db, scope, hashes) };
  }, guard);
  if (kept.length + marked.size === 0) return;
  const lapsed = new Set(kept.filter(({ at }) => at < Date.now() - KEPT.ms));
  const recent = kept.filter((each) => !lapsed.has(each));
  const forgottenAt = Math.max(0, ...recent.map(({ at }) => at));
  const holders = new Holders(recent);
  const wire = wireOf(branch.format);
  const added = branch.entries.map(({ hash, body }) => ({ hash, ...readPieces(wire, decodeEntry(body)) }));

  const starts = [0, ...added.flatMap((each, i) => (i > 0 && opensTurn(each) ? i : []))];
  const turns = starts.map((start, i) => added.slice(start, starts[i + 1]));
  const afterwards: typeof added = [];
  for (const turn of turns) {
    if (!turn.some((each) => marked.has(each.hash) || holders.cites(each) || holders.hasWord(textIn(each)))) continue;
    const goesOn = turn[0] !== undefined && !opensTurn(turn[0]);
    // History that arrives answered, or with marked answers to an unmarked message, is a copy of unknown age.
    const isCopied = !marked.has(turn[0]?.hash ?? "") && turn.some(({ hash }) => marked.has(hash));
    const isLive = turn === turns.at(-1) && (turn.length === 1 || (turns.length === 1 && !isCopied));
    const openedAt = isLive ? (branch.at ?? Number.POSITIVE_INFINITY) : 0;
    const [opening] = goesOn ? await readBackTo(log, branch.logged, opensTurn) : [];
    const beganAt = goesOn ? (opening && opensTurn(opening) ? opening.at : 0) : openedAt;
    if (beganAt > forgottenAt && !guard.wasOvertaken && !turn.some((each) => holders.cites(each)))
      afterwards.push(...turn);
    else
      turn.reduce((unanswered, each) => {
        // Its model may have had the fact before it, so one word is enough.
        const repeats = goesOn && each.role === "model" && holders.hasWord(textIn(each));
        return holders.visit(each.hash, each, unanswered, repeats);
      }, false);
  }

  const over = [...lapsed, ...afterwards.filter(opensTurn).map(ownWords).flatMap(repeatedBy(recent))];
  const lifted = afterwards.flatMap(({ hash }) => (marked.has(hash) ? [hash, inPartMark(hash)] : []));
  if (holders.found.size + over.length + lifted.length === 0) return;
  await guard.write(async (db) => {
    const scope = await lockScope(db, userScope(log.name.user));
    await markHolders(scope, holders);
    await dropWordings(scope, over);
    await whereIn(scope.delete("forgotten"), "hash", lifted);
  });
}
