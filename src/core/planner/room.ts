import type { Job } from "./job.ts";
import { type Draft, excessOf, isOpening, outlineOf, type Plan, taskOf } from "./plan.ts";

/** The digest's allowance is a share of the room, within bounds. */
const DIGEST = { share: 0.25, least: 350, mostShare: 0.35, most: 12_000 };
/** A long history needs a larger digest, and a large room, which is seldom cut, can afford one: by this share of the rest. */
const EXTRA = { leastEntries: 300, leastRoom: 16_000, share: 0.16 };
/** What a digest keeps when it lends room to recent steps. */
const LENDING = { share: 0.18, least: 600 };
/** Beside a summary, the verbatim parts keep this much of their allowance, and both together stay within a share of the room. */
const BESIDE_SUMMARY = { kept: 0.7, mostShare: 0.45 };
/** A smaller digest would be all heading. */
const LEAST_USEFUL_DIGEST = 90;

/** The tokens that history and the digest share: the budget less what every later request also holds. */
export function roomOf(plan: Plan, job: Job): number {
  let room = job.settings.budget - job.settings.fixedTokens;
  for (const round of plan.rounds) {
    const opening = isOpening(plan, round);
    for (const slot of round.slots) {
      const { role } = outlineOf(job, slot);
      const standingTask = slot.index === taskOf(plan) && slot.index < plan.arrival;
      if (role === "system" || (role === "user" && (opening || standingTask))) room -= slot.tokens;
    }
  }
  return Math.max(0, room);
}

/** The digest's allowance out of `room`, sized for a history of `scale` tokens and no more than `available`. */
export function allowanceOf(job: Job, room: number, available = room, scale = room): number {
  if (!job.settings.digest) return 0;
  const share = Math.max(scale * DIGEST.share, DIGEST.least);
  const wanted = Math.min(share, room * DIGEST.mostShare, DIGEST.most, available);
  if (wanted < LEAST_USEFUL_DIGEST) return 0;
  const withSummary = wanted * BESIDE_SUMMARY.kept + job.settings.summaryTokens;
  return Math.floor(Math.max(wanted, Math.min(withSummary, room * BESIDE_SUMMARY.mostShare, available)));
}

/** Gives the digest of the plan's cut whatever is left of the budget, up to its usual allowance. */
export function fitDigest(plan: Draft, job: Job, scale?: number): void {
  if (!plan.cut) return;
  const available = -excessOf({ ...plan, cut: { ...plan.cut, allowance: 0 } }, job);
  plan.cut = { ...plan.cut, allowance: allowanceOf(job, roomOf(plan, job), available, scale) };
}

/** What a cut adds to the digest's allowance, out of the room that it would have freed. */
export function extraAllowanceOf(plan: Plan, job: Job, room: number): number {
  const extra = Math.min((room - EXTRA.leastRoom) * EXTRA.share, DIGEST.most - room * DIGEST.share);
  return job.settings.digest && plan.length >= EXTRA.leastEntries ? Math.max(0, Math.floor(extra)) : 0;
}

export function leastAllowanceOf(job: Job, room: number): number {
  return Math.max(LENDING.least, room * LENDING.share) + job.settings.summaryTokens;
}
