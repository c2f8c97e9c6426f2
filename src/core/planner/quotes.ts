// A plan only sets tokens aside for its digest and notes. Here they get their text.
import { writeDigest } from "../digest/write-digest.ts";
import { notesOf, quoteSettingsOf, remainsOf } from "./bring-back.ts";
import type { Job } from "./job.ts";
import { type Outgoing, say, sizeOf } from "./outgoing.ts";
import type { Cut, Plan, Round } from "./plan.ts";

const PAIR_REQUEST = "Give me a record of the earlier part of our conversation.";
const PAIR_RESUME = "Carry on from there.";

export function wrapDigest(job: Job, digest: string): Outgoing[] {
  if (job.settings.digest !== "pair") return [say(job, "user", digest)];
  return [say(job, "user", PAIR_REQUEST), say(job, "model", digest), say(job, "user", PAIR_RESUME)];
}

export function digestTokens(job: Job, digest: string): number {
  return sizeOf(job, wrapDigest(job, digest));
}

/** Every request of an epoch holds the same digest, so it is written once. */
const digests = new WeakMap<Cut, string>();

/** The digest of the plan's cut. It is empty if there is no cut, no room for a digest, or nothing to record. */
export function digestOf(plan: Plan, job: Job): string {
  const { cut } = plan;
  if (!cut || cut.allowance === 0) return "";
  let digest = cut.digest ?? digests.get(cut);
  if (digest === undefined) {
    const settings = {
      ...quoteSettingsOf(plan, job, cut.at),
      summary: job.summary,
      summaryTokens: job.settings.summaryTokens,
    };
    digest = writeDigest(
      job.conversation,
      remainsOf(plan, job, cut.at),
      settings,
      cut.allowance - digestTokens(job, ""),
    );
    digests.set(cut, digest);
  }
  return digest;
}

/** What is left of the digest's allowance. */
export function spareTokens(plan: Plan, job: Job): number {
  const digest = digestOf(plan, job);
  return digest ? (plan.cut?.allowance ?? 0) - digestTokens(job, digest) : 0;
}

/** The notes that bring back what was named again, by the round that each is sent with. */
export function returnedNotes(plan: Plan, job: Job): Map<Round, string> {
  const hasAny = plan.rounds.some(({ returned }) => returned);
  return hasAny ? notesOf(plan, job, digestOf(plan, job), spareTokens(plan, job)) : new Map();
}
