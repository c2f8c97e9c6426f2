import { invalidOption, invalidRequest, LIMITS, limitExceeded } from "../../base/errors.ts";
import { measure } from "../../base/json/measure.ts";
import { isObject } from "../../base/json/object.ts";
import {
  type Format,
  isFirstRound,
  promptTokens,
  readPieces,
  requireObject,
  wireOf,
} from "../../core/formats/index.ts";
import type { Branch, NewEntry } from "../log/branches.ts";
import { type Change, changeLog, checkFormat, endOf, withEditedOpening } from "../log/commit.ts";
import { identify } from "../log/identity.ts";
import { childOf, follow, type Link, type Log, type SessionName } from "../log/log.ts";
import type { Logs } from "../log/logs.ts";
import { type SessionState, settled } from "../log/records.ts";
import { decodeEntry, encodeEntry, timeOf } from "../store/codec.ts";
import type { CallMark } from "./call-mark.ts";
import { placeOfAnswer, placeOfEntries } from "./last-answer.ts";
import { type Reported, usageAfter } from "./prepare/calibration.ts";

export interface AppendOptions {
  /** Default: the session's. */
  format?: Format | undefined;
  /** When the entries were said. Default: now. */
  at?: Date | undefined;
  /** The provider's own usage object for the last prepared call. It corrects the counts of later calls. */
  usage?: unknown;
}

/** Copies the entries at once, so that the caller is free to change them. */
export function newEntries(entries: unknown): NewEntry[] {
  if (!Array.isArray(entries)) throw invalidRequest("entries", entries, "a list");
  if (entries.length > LIMITS.entries) throw limitExceeded("entries", "entries");
  measure(entries, "entries");
  return Array.from(entries, (value, i) => {
    const entry = requireObject(value, `entries[${i}]`);
    return { hash: identify(entry).hash, body: encodeEntry(entry) };
  });
}

/** The branch that ends at `last`, with these entries added. Leading system entries are outside the log. */
export function extendedBranch(
  log: Log,
  given: readonly NewEntry[],
  format: Format | undefined = log.format,
  last: Link = log.head,
): Branch {
  const wire = wireOf(format);
  checkFormat(log, format as Format);
  const roles = given.map(({ body }, i) => readPieces(wire, decodeEntry(body), `entries[${i}]`).role);
  const lead = last.length > 0 ? 0 : [...roles, "end"].findIndex((role) => role !== "system");
  if (last.length + given.length > LIMITS.entries) throw limitExceeded("entries", "The session");
  let from = last;
  for (let closing = roles[0] === "tool" ? (from.call?.closing ?? 0) : 0; closing > 0; closing--)
    from = from.parent ?? from;
  const logged = follow(from, (link, step) => childOf(link, given[lead + step]?.hash));
  const entries = given.slice(lead + logged.length);
  const respells = from !== last && last === log.head;
  return { format: format as Format, logged: logged.at(-1) ?? from, entries, respells };
}

/** Servers that count nothing report no figure, or 0, so an object without one is no mistake. */
function reportedTokens(usage: unknown): Reported | undefined {
  if (usage == null) return undefined;
  if (isObject(usage) && typeof usage.then === "function")
    throw invalidOption("usage", usage, "the provider's usage object. Did you leave out await?");
  if (!isObject(usage) || ["usage", "usageMetadata", "usage_metadata"].some((field) => field in usage))
    throw invalidOption("usage", usage, "the usage object from within the provider's response");
  const tokens = promptTokens(usage);
  return tokens ? { tokens, isFirstRound: isFirstRound(usage) } : undefined;
}

function asAside(log: Log, branch: Branch, from: Link, state: SessionState): Change {
  const aside = { after: from.seq, last: endOf(branch, log) };
  return { branch: { ...branch, standing: "aside" }, state: { ...state, aside } };
}

export async function append(logs: Logs, name: SessionName, entries: unknown, options: AppendOptions): Promise<void> {
  const [given, at, reported] = [newEntries(entries), timeOf(options.at), reportedTokens(options.usage)];
  await changeLog(logs, name, async (log) => {
    // The usage of a call that outlasted its session must not start that session again.
    if (!log.row && given.length === 0 && reported) return undefined;
    if (given.length > 0 && options.format) checkFormat(log, options.format);
    const state = { ...log.state, usage: usageAfter(log.state.usage, log.lastCall, reported) };
    const { skipped, from = log.head, respells, isAllAnswer, isAside } = await placeOfEntries(log, given);
    const added = given.length > skipped ? extendedBranch(log, given.slice(skipped), options.format, from) : undefined;
    if (!added || (added.logged === log.root && added.entries.length === 0 && log.head !== log.root)) return { state };
    const branch = { ...added, at, respells: respells || added.respells };
    if (isAside) return asAside(log, branch, from, state);
    const answer = isAllAnswer ? { after: from.seq, last: endOf(branch, log) } : state.answer;
    const next = { ...settled(state), answer };
    const editsOpening = from === log.root && log.head !== log.root;
    return { branch, state: editsOpening ? withEditedOpening(next, log, branch) : next };
  });
}

/** Stores what an adapter saw of the reply to the call that `mark` names. */
export async function appendAnswer(logs: Logs, name: SessionName, entries: unknown, usage: unknown, mark: CallMark) {
  const [given, reported] = [newEntries(entries), reportedTokens(usage)];
  await changeLog(logs, name, async (log) => {
    // A reply that outlasted its session must neither start it again, nor reach a new one of the same id.
    if (log.row?.key !== mark.session) return undefined;
    const isLastCall = log.lastCall?.entry.seq === mark.sent;
    const state = { ...log.state, usage: usageAfter(log.state.usage, isLastCall ? log.lastCall : undefined, reported) };
    const from = given.length > 0 ? await placeOfAnswer(log, mark) : undefined;
    if (from) {
      const branch = extendedBranch(log, given, log.format, from);
      const answer = { after: from.seq, last: endOf(branch, log) };
      return { branch, state: { ...state, answer, edit: state.edit?.last === from.seq ? undefined : state.edit } };
    }
    const asked = log.link(mark.entry);
    if (mark.isAside && given.length > 0)
      return asAside(log, extendedBranch(log, given, log.format, asked), asked, state);
    return state.usage === log.state.usage ? undefined : { state };
  });
}
