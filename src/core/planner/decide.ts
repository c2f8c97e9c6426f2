import { cut } from "./cut.ts";
import { capPieces, type Selector, shrinkRounds, sizesOf } from "./edit.ts";
import type { Job } from "./job.ts";
import { type CutReason, type Draft, draftOf, excessOf, type Plan, type Round, setRounds, tokensOf } from "./plan.ts";
import { roomOf } from "./room.ts";
import { heldTest, isHeld, isResult, stepIsHeld } from "./round.ts";
import { squeeze } from "./squeeze.ts";
import { slideWindow } from "./window.ts";

/** Results that overflow share this much of the room that kept steps leave, and at least the second figure of all the room. */
const NEW_RESULTS_SHARE = 0.35;
const LEAST_NEW_RESULTS_SHARE = 0.125;

function editArrival(plan: Draft, edit: (arrived: Round[]) => Round[]): void {
  const first = plan.rounds.findLastIndex((round) => round.start < plan.arrival) + 1;
  const arrived = plan.rounds.slice(first);
  edit(arrived).forEach((round, i) => {
    plan.tokens += tokensOf(round) - tokensOf(arrived[i] ?? round);
    plan.rounds[first + i] = round;
  });
  // The opening is restored as it was first sent.
  if (plan.arrival === plan.start) plan.opening = plan.rounds.slice(0, plan.opening.length);
}

function capEachResult(plan: Draft, job: Job, tokens: number): void {
  const { meter } = job.conversation;
  editArrival(plan, (arrived) =>
    arrived.map((round) => {
      const held = heldTest(job, round);
      return capPieces(job, round, (piece, slot) =>
        isResult(piece) && !held(slot)
          ? tokens + meter.piece({ kind: piece.kind, name: piece.name, text: "" }).tokens
          : Number.POSITIVE_INFINITY,
      );
    }),
  );
}

function capNewResults(plan: Draft, job: Job): void {
  const room = roomOf(plan, job);
  const kept = plan.rounds.reduce((sum, round) => (isHeld(job, round) ? sum + tokensOf(round) : sum), 0);
  const most = Math.max((room - kept) * NEW_RESULTS_SHARE, room * LEAST_NEW_RESULTS_SHARE);
  editArrival(plan, (arrived) => {
    const held = new Set(arrived.filter((round) => stepIsHeld(job, round)).flatMap((round) => round.slots));
    const select: Selector = (piece, slot) => isResult(piece) && !held.has(slot);
    const saving = sizesOf(job, arrived, select).reduce((sum, size) => sum + size, 0) - most;
    return saving > 0 ? shrinkRounds(job, arrived, select, Math.ceil(saving)) : arrived;
  });
}

/**
 * Decides what to send now that entries have arrived. If they cannot fit, it returns the least that could be
 * sent, and leaves the plan as an ordinary cut made it, so that a later call can go on from there.
 */
export function decide(plan: Draft, job: Job): Plan | undefined {
  const { maxResultTokens, window } = job.settings;
  if (maxResultTokens !== undefined) capEachResult(plan, job, maxResultTokens);
  if (window) slideWindow(plan, job, window);
  if (excessOf(plan, job) <= 0) return undefined;

  // Nobody has seen the new results yet, so shortening them costs no cache.
  capNewResults(plan, job);
  if (excessOf(plan, job) <= 0) return undefined;

  return cutToFit(plan, job, "budget");
}

/** Cuts, and then squeezes until the plan fits. If it cannot, this returns the least that could be sent. */
export function cutToFit(plan: Draft, job: Job, reason: CutReason, roomTokens?: number): Plan | undefined {
  cut(plan, job, reason, roomTokens);
  const squeezed = draftOf(plan);
  if (!squeeze(squeezed, job)) return squeezed;
  setRounds(plan, squeezed.rounds);
  plan.cut = squeezed.cut;
  return undefined;
}
