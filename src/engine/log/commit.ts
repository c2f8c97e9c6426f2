import { HoldallError } from "../../base/errors.ts";
import type { Format } from "../../core/formats/index.ts";
import { followBranch } from "../memory/follow-branch.ts";
import { markLateCopies } from "../memory/late-copies.ts";
import { lockScopeIfAny, userScope } from "../passages/scopes.ts";
import { checksumOf } from "../store/codec.ts";
import type { Guard } from "../store/guard.ts";
import { escapeGuards } from "../store/guarded-form.ts";
import { insertRows, whereIn } from "../store/tables.ts";
import { type Branch, conversationOf, openingOf, STANDING, switchBranch } from "./branches.ts";
import type { Log, SessionName } from "./log.ts";
import { type Logs, Moved } from "./logs.ts";
import { type CallRecord, quoteRows, type SessionState } from "./records.ts";
import { emptySession, insertSession, touchLeads, updateSessionIf } from "./sessions.ts";

/** A branch from one of this many latest calls, or from a checkpoint, keeps its exact prefix. */
const CALLS_KEPT = 16;

export interface Change {
  branch?: Branch | undefined;
  /** The same request as the client trimmed it. A call's record and its refs count positions in what was sent. */
  trimmed?: Branch | undefined;
  /** A call on the branch that was sent. Without an epoch, it opens one. */
  call?: { record: CallRecord; epoch: number | undefined } | undefined;
  /** Piece sizes for the last entries of that branch. */
  sizes?: { rules: string; entries: number[][] } | undefined;
  state?: SessionState | undefined;
}

export function checkFormat(log: Log, format: Format): void {
  if (log.format === undefined || log.format === format) return;
  throw new HoldallError(
    "INVALID_OPTIONS",
    `format is ${format}, but the session ${JSON.stringify(log.name.id)} holds ${log.format} entries, and Holdall never converts them. Use a new session. To change providers within one session, start it in the ai-sdk format, through holdall/ai-sdk.`,
  );
}

function staleEpochs({ calls, state }: Log): number[] {
  const all = [...calls.values()];
  const marked = state.checkpoints.map(({ lastCall }) => calls.get(lastCall));
  const kept = new Set([...all.slice(-CALLS_KEPT), ...marked].map((call) => call?.epoch));
  return [...new Set(all.map(({ epoch }) => epoch))].filter((epoch) => !kept.has(epoch));
}

/** The number that a branch's last entry has, or will have once it is committed, along with any `earlier` branch. */
export function endOf({ logged, entries }: Branch, log: Log, earlier?: Branch): number {
  return entries.length > 0 ? (log.row?.last_entry ?? 0) + (earlier?.entries.length ?? 0) + entries.length : logged.seq;
}

/** The state with a branch counted as a version of the thread, whatever its first entry is. */
export function withEditedOpening(state: SessionState, log: Log, { logged }: Branch): SessionState {
  const first = openingOf(logged).seq || (log.row?.last_entry ?? 0) + 1;
  const original = conversationOf(log.head, state);
  return first === original ? state : { ...state, openings: { ...state.openings, [first]: original } };
}

function entryRows({ logged, entries, at = Date.now(), standing = "inUse" }: Branch, lastEntry: number) {
  return entries.map(({ hash, body }, i) => ({
    seq: lastEntry + 1 + i,
    parent: i === 0 ? logged.seq : lastEntry + i,
    position: logged.length + i,
    hash,
    body,
    checksum: checksumOf(body),
    at,
    abandoned: STANDING[standing],
  }));
}

/**
 * The one write to a log. It returns the session's key.
 * It fails with `Moved`, and writes nothing, if the session changed since it was read.
 */
export async function commit(guard: Guard, log: Log, change: Change): Promise<number> {
  const { branch, trimmed, call, sizes, state = log.state } = change;
  // A call has done so before it chose what to send.
  if (branch && !call) await markLateCopies(guard, log, branch);
  const now = Date.now();
  const before = log.row ?? emptySession(log.name, now);
  const own = branch ? entryRows(branch, before.last_entry) : [];
  const copies = trimmed ? entryRows({ ...trimmed, standing: "unused" }, before.last_entry + own.length) : [];
  const entries = [...own, ...copies];
  const inUse = (branch?.standing ?? "inUse") === "inUse" ? branch : undefined;
  const switched = inUse && inUse.logged !== log.head ? inUse : undefined;
  const stale = call && call.epoch === undefined ? staleEpochs(log) : [];
  const after = {
    version: before.version + 1,
    call_deletions: before.call_deletions + Number(stale.length > 0),
    format: branch?.format ?? before.format,
    head: inUse ? endOf(inUse, log) : before.head,
    length: inUse ? inUse.logged.length + own.length : before.length,
    last_entry: before.last_entry + entries.length,
    last_call: before.last_call + Number(call !== undefined),
    // Indexing or extraction that is under way takes any entry that it does not know of for a kept one.
    switches: before.switches + Number(Boolean(switched) || entries.some((row) => row.abandoned === STANDING.unused)),
    state: change.state ? JSON.stringify(state) : before.state,
    used_at: now,
  };
  const seqs = (trimmed ? copies : own).map(({ seq }) => seq).reverse();
  const wanted = Math.max(1, sizes?.entries.length ?? 0);
  for (let link = (trimmed ?? branch)?.logged; link && seqs.length < wanted; link = link.parent) seqs.push(link.seq);

  return guard.write(async (db) => {
    // Extraction and indexing take the scope before the session. The other order could deadlock with them.
    if (switched) await lockScopeIfAny(db, userScope(log.name.user));
    if (log.row && !(await updateSessionIf(db, { key: log.key, version: before.version }, after)))
      throw new Moved(log.name);
    const session = log.row?.key ?? (await insertSession(db, { ...before, ...after }));
    if (session === undefined) throw new Moved(log.name);
    await touchLeads(db, log.name);
    const rows = entries.map((entry) => ({ session, ...entry }));
    await insertRows(db, "entries", rows);
    if (switched) {
      const earliest = await switchBranch(db, log, switched.logged, state, switched.respells ? "unused" : "editedAway");
      await followBranch(db, session, earliest - 1);
    }
    await whereIn(db.deleteFrom("calls").where("session", "=", session), "epoch", stale);
    if (!call) return session;
    const seq = after.last_call;
    const record = escapeGuards(JSON.stringify(call.record));
    await insertRows(db, "calls", [{ session, seq, epoch: call.epoch ?? seq, entry: seqs[0] ?? 0, record }]);
    await insertRows(db, "quotes", quoteRows(session, seq, call.record.retrieved));
    if (!sizes?.entries.length) return session;
    const counts = JSON.stringify(sizes.entries.toReversed().map((pieces, i) => [seqs[i], ...pieces]));
    await insertRows(db, "sizes", [{ session, call: seq, rules: sizes.rules, sizes: counts }]);
    return session;
  });
}

type Decide = (log: Log) => Change | undefined | Promise<Change | undefined>;

/** Commits what `decide` makes of the session as it stands, if that is a change. */
export function changeLog(logs: Logs, name: SessionName, decide: Decide): Promise<void> {
  return logs.change(name, async (log, guard) => {
    const change = await decide(log);
    if (change) await commit(guard, log, change);
  });
}
