import { capPieces, shrinkRounds } from "./edit.ts";
import type { Job } from "./job.ts";
import { type CutReason, type Draft, isOpening, nextCut, type Plan, type Round, setRounds, tokensOf } from "./plan.ts";
import { allowanceOf, extraAllowanceOf, leastAllowanceOf, roomOf } from "./room.ts";
import {
  dropped,
  heldTest,
  holdsNewResults,
  holdsTask,
  isHeld,
  isUntouchable,
  messageOnly,
  neededGroups,
  stepIsHeld,
  stubbed,
  unbound,
} from "./round.ts";

/** A cut frees a share of the room, so that many requests can extend it. A small room, where cuts come often, frees more. */
const FREED = { share: 0.6, smallShare: 0.66, smallMost: 14_000 };
/** A model works from its last few steps. Where the newest leaves them less than this share, the digest lends the rest. */
const RECENT_SHARE = 0.06;
/** Of the history that stays, the newest rounds take this share whole. Older ones stay as stubs. */
const WHOLE_SHARE = 0.7;
/** A task often replies to the answer before it ("yes, the second one"), so that much of the answer stays. */
const PREVIOUS_ANSWER_SHARE = 0.1;
/** An opening larger than this share of what the policy leaves starves the rest, and is shortened to half that. */
const STARVING_SHARE = 0.6;
const LEAST_REPEAT_TOKENS = 48;

function restoreOpening(plan: Plan, job: Job): Round[] {
  const groups = new Map(plan.rounds.slice(0, plan.opening.length).map((round) => [round.start, round.group]));
  const opening = plan.opening.map((round) => ({ ...round, group: groups.get(round.start) ?? round.group }));
  const most = (job.settings.budget - job.settings.fixedTokens) * STARVING_SHARE;
  const size = opening.reduce((sum, round) => sum + tokensOf(round), 0);
  if (size <= most) return opening;
  return shrinkRounds(
    job,
    opening,
    (piece, slot) => !job.held[slot.index] && !isUntouchable(plan, job, piece, slot),
    size - most / 2,
  );
}

/** Stubs results that a later round repeats word for word, and notes this round's for the rounds before it. */
function withoutRepeats(job: Job, round: Round, later: Set<string>): Round {
  const held = heldTest(job, round);
  return capPieces(job, round, (piece, slot) => {
    if (piece.kind !== "result" || piece.tokens < LEAST_REPEAT_TOKENS) return Number.POSITIVE_INFINITY;
    const repeated = later.has(piece.text) && !held(slot);
    if (!slot.edits) later.add(piece.text);
    return repeated ? 0 : Number.POSITIVE_INFINITY;
  });
}

/** The least that each round can become, for those that must stay. */
function leastForms(plan: Plan, job: Job, room: number): Map<Round, Round> {
  const groups = neededGroups(plan, job);
  for (const round of plan.rounds)
    if (isOpening(plan, round) || holdsTask(plan, round) || isHeld(job, round)) groups.add(round.group);
  const leastOf = (round: Round): Round => {
    if (!groups.has(round.group)) return dropped(job, round);
    if (round === plan.rounds.at(-1) || holdsNewResults(plan, job, round)) return round;
    return stubbed(plan, job, round, holdsTask(plan, round) ? room * PREVIOUS_ANSWER_SHARE : 0);
  };
  return new Map(plan.rounds.map((round) => [round, leastOf(round)]));
}

/** Going back from the newest round: whole rounds, then stubbed ones, then only what must stay. `tokens` is beyond that. */
function thin(plan: Plan, job: Job, least: Map<Round, Round>, tokens: number): Round[] {
  let spare = tokens;
  const spareForStubs = spare * (1 - WHOLE_SHARE);
  const later = new Set<string>();
  const chosen = new Map<Round, Round>();
  const thinnedGroups = new Set<number>();
  let stage: "whole" | "stubbed" | "least" = "whole";

  for (const round of plan.rounds.toReversed()) {
    const floor = least.get(round) ?? round;
    const take = (form: Round, reserve: number): boolean => {
      const cost = tokensOf(form) - tokensOf(floor);
      if (cost > 0 && cost > spare - reserve) return false;
      spare -= cost;
      chosen.set(round, form);
      return true;
    };
    if (stage === "whole") {
      const form = withoutRepeats(job, round, later);
      if (!take(round.start >= plan.arrival ? round : form, spareForStubs)) stage = "stubbed";
    }
    if (stage === "stubbed" && floor.slots.length < round.slots.length && !take(stubbed(plan, job, round), 0))
      stage = "least";
    if (!chosen.has(round)) thinnedGroups.add(round.group);
  }

  const needed = neededGroups(plan, job);
  const rounds: Round[] = [];
  for (const round of plan.rounds) {
    const form = (thinnedGroups.has(round.group) ? least : chosen).get(round) ?? round;
    const onlyMessageHeld =
      thinnedGroups.has(round.group) &&
      isHeld(job, round) &&
      !stepIsHeld(job, round) &&
      !holdsTask(plan, round) &&
      !needed.has(round.group);
    if (form.slots.length > 0) rounds.push((onlyMessageHeld && messageOnly(plan, job, form, rounds)) || form);
  }
  return rounds;
}

/**
 * Does everything at once, and frees more than half the room. Stopping as soon as the request fits would cut
 * on every call. It cuts as if the room were at most `roomTokens`.
 */
export function cut(plan: Draft, job: Job, reason: CutReason, roomTokens = Number.POSITIVE_INFINITY): void {
  const rounds = [...restoreOpening(plan, job), ...plan.rounds.filter((round) => !isOpening(plan, round))];
  setRounds(
    plan,
    rounds.map((round) => unbound(job, round)),
  );
  const room = roomOf(plan, job);
  const used = Math.min(room, roomTokens);
  const allowance = allowanceOf(job, room, room, used);
  const { budget, fixedTokens } = job.settings;
  const freed = Math.max(used * FREED.share, Math.min(used * FREED.smallShare, FREED.smallMost));
  const least = leastForms(plan, job, used);
  const limit = budget - fixedTokens - (room - used) - freed - allowance;
  const spare = Math.max(
    0,
    [...least.values()].reduce((left, round) => left - tokensOf(round), limit),
  );
  const lent = Math.max(0, Math.floor(Math.min(used * RECENT_SHARE - spare, allowance - leastAllowanceOf(job, used))));
  setRounds(plan, thin(plan, job, least, spare + lent));
  plan.cut = nextCut(plan, reason, allowance - lent + extraAllowanceOf(plan, job, used));
}
