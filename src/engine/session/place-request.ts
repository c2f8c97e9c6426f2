// Decides what a request is to the stored thread. docs/sessions.md has the rules, under "Which history is in use".

import type { Format, Reading } from "../../core/formats/index.ts";
import { type Branch, differenceOf, isTakeover, type NewEntry } from "../log/branches.ts";
import { type Change, endOf, withEditedOpening } from "../log/commit.ts";
import { branchTo, childOf, follow, type Link, type Log } from "../log/log.ts";
import { type SessionState, settled } from "../log/records.ts";
import { beforeAnswer, isRespelling } from "./last-answer.ts";

/** A request's entries after its leading system ones. */
export interface Asked {
  format: Format;
  /** The links of those that are logged already. */
  logged: readonly Link[];
  readings: readonly Reading[];
  /** Every hash that an entry may have been logged under. */
  hashesAt(position: number): (string | undefined)[];
  entryAt(position: number): NewEntry;
  /** The provider holds the history, so all of the entries are new. */
  isContinuation: boolean;
}

export interface Placement extends Change {
  branch: Branch;
  state: SessionState;
  /** The numbers of the last entry of the branch, and of the request as it was sent. */
  last: number;
  sent: number;
  /** The entries that the request edits away, once it is answered. */
  edited: Link[];
}

/** The thread's entry that the request's entries go on from, and the position of the first that does. */
interface Joint {
  after: Link;
  position: number;
}

/**
 * The best run of entries that the request shares with the thread after their common `opening`, if the request leaves out
 * some before it. Short messages recur, so one entry alone counts only at the thread's end, with new entries after it.
 */
function overlapOf(
  thread: readonly Link[],
  log: Log,
  { readings, hashesAt }: Asked,
  opening: number,
): Joint | undefined {
  // A run that reaches this far holds the thread's end, but for a last answer that the client may have respelt.
  const lastQuestion = Math.min(thread.length - 1, beforeAnswer(log)?.length ?? thread.length);
  const request = readings.map((_, position) => hashesAt(position));
  const areSame = (r: number, i: number): boolean =>
    r >= opening && i >= opening && i < thread.length && Boolean(request[r]?.includes(thread[i]?.hash));
  let best: (Joint & { weight: number }) | undefined;
  /** Weighs the run that holds these two. */
  function weigh(r: number, i: number): void {
    if (!areSame(r, i)) return;
    let [before, after] = [0, 1];
    while (areSame(r - before - 1, i - before - 1)) before++;
    while (areSame(r + after, i + after)) after++;
    const [length, reachesEnd, goesOn] = [before + after, i + after >= lastQuestion, r + after < request.length];
    // A client may put its own summary, or a line that says so, in place of what it left out.
    const counts = r - before > opening ? length > (goesOn ? 1 : 2) : length > 1 || (reachesEnd && goesOn);
    const weight = length + (reachesEnd && length > 1 ? thread.length : 0);
    if (counts && weight >= (best?.weight ?? 0))
      best = { after: thread[i + after - 1] as Link, position: r + after, weight };
  }
  for (let i = opening; i < thread.length; i++) weigh(opening, i);
  for (let r = request.length - 1; r > opening; r--) weigh(r, lastQuestion - 1);
  return best && best.after.length > best.position ? best : undefined;
}

/** Where the request joins `thread`, if it left out some of it. */
function jointIn(thread: readonly Link[], log: Log, asked: Asked): Joint | undefined {
  const after = thread.at(-1) as Link;
  if (asked.isContinuation && thread.length > 0) return { after, position: 0 };
  let opening = 0;
  while (opening < thread.length && asked.logged[opening] === thread[opening]) opening++;
  if (opening === thread.length || opening === asked.readings.length) return undefined;
  const isRewound = log.state.rewound !== undefined;
  return overlapOf(thread, log, asked, opening) ?? (isRewound ? { after, position: opening } : undefined);
}

/** The request as a branch that goes on from a joint, and the position in the request of its first new entry. */
function grafted({ after, position }: Joint, asked: Asked): Branch & { first: number } {
  const { format, readings, hashesAt, entryAt } = asked;
  const links = follow(after, (link, step) =>
    position + step < readings.length
      ? hashesAt(position + step)
          .map((hash) => childOf(link, hash))
          .find(Boolean)
      : undefined,
  );
  const first = position + links.length;
  return {
    format,
    logged: links.at(-1) ?? after,
    entries: readings.slice(first).map((_, i) => entryAt(first + i)),
    first,
  };
}

/** Another conversation takes over when a request goes on from its end. One that goes on from an earlier call edits it. */
function standingElsewhere({ logged, readings }: Asked): "inUse" | "unused" | "aside" {
  const last = logged.at(-1);
  if (last && !last.child && last.length < readings.length) return "inUse";
  return logged.some((link) => link.length < readings.length && link.call) ? "unused" : "aside";
}

export async function placeRequest(log: Log, asked: Asked): Promise<Placement> {
  const { head, state } = log;
  const { logged, readings } = asked;
  const isRewound = state.rewound !== undefined;
  const asSent = grafted({ after: logged.at(-1) ?? log.root, position: logged.length }, asked);
  if ((logged[head.length - 1] === head && !asked.isContinuation) || head.length === 0) {
    const last = endOf(asSent, log);
    return { branch: asSent, state: settled(state), last, sent: last, edited: [] };
  }

  const thread = branchTo(log.link(state.rewound ?? head.seq));
  const waiting = !isRewound && state.edit && { after: log.link(state.edit.last), sent: log.link(state.edit.sent) };
  // A retry of the edit that waits for its answer, or a request that holds that answer.
  const resent = waiting && logged[waiting.sent.length - 1] === waiting.sent ? waiting : undefined;
  const trimmedAt = jointIn(thread, log, asked);
  const isResent = resent && (!trimmedAt || trimmedAt.position <= resent.sent.length);
  const joint = isResent ? { after: resent.after, position: resent.sent.length } : trimmedAt;
  const isWhole = !joint || joint.after === logged[joint.position - 1];
  const { first, ...branch } = isWhole ? asSent : grafted(joint, asked);
  const trimmed = isWhole ? undefined : asSent;
  const { left } = differenceOf(head, branch.logged);

  const isElsewhere = !isRewound && (branch.logged.length === 0 || isTakeover(log, branch.logged, state));
  const holdsAnswer = isResent && first === resent.sent.length && readings[first]?.role === "model";
  const respells = !isRewound && !isElsewhere && (await isRespelling(log, left, readings.slice(first)));
  const goesOn = left.length === 0 || holdsAnswer || respells;
  const standing = goesOn ? "inUse" : isElsewhere ? standingElsewhere(asked) : "unused";

  const last = endOf(branch, log);
  const sent = trimmed ? endOf(trimmed, log, branch) : last;
  // Nothing in such a request shows where it goes, so its retry must be known by the state.
  const isPlacedByState = isRewound || asked.isContinuation || (isResent && !holdsAnswer && last === resent.after.seq);
  const next =
    standing === "aside"
      ? { ...state, aside: { after: last, last } }
      : { ...settled(state), edit: standing === "unused" || isPlacedByState ? { last, sent } : undefined };
  const repeated = new Set(branch.entries.map(({ hash }) => hash));
  return {
    branch: { ...branch, standing, respells },
    trimmed,
    last,
    sent,
    state: isRewound ? withEditedOpening(next, log, branch) : next,
    edited: isElsewhere || respells ? [] : left.filter(({ hash }) => !repeated.has(hash)),
  };
}
