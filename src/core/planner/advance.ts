// The one loop over arrivals, and the other ways in which a plan can change. Each leaves its argument alone.
import { startOf } from "../outline/conversation.ts";
import { isCallPoint } from "../outline/pairing.ts";
import { arrive } from "./arrive.ts";
import { cutToFit, decide } from "./decide.ts";
import type { Job } from "./job.ts";
import { hasTooMuchMedia } from "./media-limit.ts";
import { type CutReason, type Draft, draftOf, emptyPlan, excessOf, type Plan, setRounds } from "./plan.ts";
import { unbound } from "./round.ts";

export interface Outcome {
  plan: Plan;
  /** The least that could be sent, when even that is over budget. A later call can still go on from `plan`. */
  overflow: Plan | undefined;
}

export interface DecidedCall extends Outcome {
  /** The size that the request would have had if nothing had been shortened or dropped on this call. */
  neededTokens: number;
  /** The plan of the call before. It is a function because a copy for every call would take quadratic time. */
  previous(): Plan;
}

/** Takes in the calls up to `until` one by one, on one copy of the plan, and returns that copy. */
export function arriveEach(
  from: Plan,
  job: Job,
  until: number,
  afterArrival?: (draft: Draft) => void,
  beforeArrival?: (draft: Draft) => void,
): Draft {
  let draft = draftOf(from);
  for (let length = from.length + 1; length <= until; length++) {
    if (length < until && !isCallPoint(job.conversation.outlines, length)) continue;
    beforeArrival?.(draft);
    const start = startOf(job.conversation, length);
    if (start > draft.start) draft = emptyPlan(start);
    arrive(draft, job, length);
    afterArrival?.(draft);
  }
  return draft;
}

/**
 * Decides every call after `from`, up to the one made with `until` entries. `watch` sees each decision. It must
 * not keep the plan that it is shown, which the next call changes.
 */
export function advance(
  from: Plan,
  job: Job,
  until = job.conversation.entries.length,
  watch?: (call: DecidedCall) => void,
): Outcome {
  let overflow: Plan | undefined;
  let previous = (): Plan => from;
  function notePrevious(draft: Draft): void {
    const before = { ...draft };
    const roundsBefore = draft.rounds.length;
    previous = () => ({ ...before, rounds: before.rounds.slice(0, roundsBefore) });
  }
  function decideCall(draft: Draft): void {
    const neededTokens = watch ? job.settings.budget + excessOf(draft, job) : 0;
    overflow = decide(draft, job);
    watch?.({ plan: draft, overflow, neededTokens, previous });
  }
  const plan = arriveEach(from, job, until, decideCall, watch && notePrevious);
  // A retry needs no decision, unless there is less room now.
  if (from.length === until && (excessOf(plan, job) > 0 || hasTooMuchMedia(plan, job))) overflow = decide(plan, job);
  return { plan, overflow };
}

/** Cuts, whether or not the plan is over budget, as if the room were at most `roomTokens`. */
export function forceCut(from: Plan, job: Job, reason: CutReason, roomTokens?: number): Outcome {
  const plan = draftOf(from);
  const overflow = cutToFit(plan, job, reason, roomTokens);
  return { plan, overflow };
}

/** The plan without the thinking that was signed against another prefix. */
export function withoutStaleThinking(from: Plan, job: Job): Plan {
  const plan = draftOf(from);
  setRounds(
    plan,
    plan.rounds.map((round) => unbound(job, round)),
  );
  return plan;
}
