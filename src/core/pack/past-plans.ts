// `pack` keeps no state, so it finds what earlier calls sent by making their decisions again.
import { LRUCache } from "lru-cache";
import { type Fingerprint, Hasher } from "../../base/json/fingerprint.ts";
import { startOf } from "../outline/conversation.ts";
import { isCallPoint } from "../outline/pairing.ts";
import { advance, cutBetween, digestOf, emptyPlan, type Job, type Outcome, type Plan } from "../planner/index.ts";
import { forgetDigest, keepDigest, pastDigest } from "./past-digests.ts";

/** A plan from an earlier call. It only saves time: deciding again would reach the same one. */
interface PastPlan {
  plan: Plan;
  /** Finds the digest of its cut, if that was written apart from the plan. */
  digestKey: number | undefined;
}

interface CachedPlan extends PastPlan {
  /** The half of its fingerprint that is not its key. */
  check: number;
  /** The key of the plan before it, which is of no use once this one has a successor. */
  parent: number | undefined;
}

/** docs/reference.md states this bound. */
const MAX_BYTES = 20 * 2 ** 20;
const BYTES = { plan: 600, round: 120, slot: 50, edit: 200, token: 12, pointer: 8 };

const cachedPlans = new LRUCache<number, CachedPlan>({ maxSize: MAX_BYTES });
const hasher = new Hasher();

/** What a plan takes beside a successor that shares its rounds and its notes. */
const ownBytesOf = (plan: Plan): number => BYTES.plan + BYTES.pointer * (plan.rounds.length + plan.turns.length);

/** The notes that are written for a plan live as long as it does. */
function bytesOf(plan: Plan): number {
  let bytes = ownBytesOf(plan) + 2 * (plan.cut?.digest?.length ?? 0);
  for (const rounds of [plan.opening, plan.rounds]) {
    for (const { slots, returned } of rounds) {
      bytes += BYTES.round + BYTES.slot * slots.length + (returned ? BYTES.edit + BYTES.token * returned.tokens : 0);
      for (const { edits } of slots)
        if (edits) for (const { to } of Object.values(edits)) bytes += 2 * BYTES.edit + 2 * (to?.length ?? 0);
    }
  }
  return bytes;
}

/**
 * For each of the ascending `lengths`, a fingerprint of all that its plan depends on. The leading system entries count
 * only by their number and their size, which is among the settings, so a clock in the system prompt changes nothing.
 */
function fingerprintsAt({ conversation, settings, held }: Job, lengths: readonly number[]): Fingerprint[] {
  const { ids, lead, scope } = conversation;
  hasher.start(scope);
  hasher.add(JSON.stringify(settings));
  hasher.addNumber(lead);
  const fingerprints: Fingerprint[] = [];
  let index = lead;
  for (const length of lengths) {
    for (; index < length; index++) hasher.addNumber((ids[index] as number) * (held[index] ? -1 : 1));
    fingerprints.push(hasher.fingerprint());
  }
  return fingerprints;
}

/** The cut is copied, since rendering ties a digest to the cut that it is given, where no bound would count it. */
function withDigest(plan: Plan, digest: string | undefined): Plan {
  return plan.cut ? { ...plan, cut: { ...plan.cut, digest } } : plan;
}

function recalled({ id, check }: Fingerprint): CachedPlan | undefined {
  const cached = cachedPlans.get(id);
  if (cached?.check !== check) return undefined;
  const digest = cached.digestKey === undefined ? undefined : pastDigest(cached.digestKey);
  const plan = withDigest(cached.plan, digest ?? cached.plan.cut?.digest);
  return { ...cached, plan, digestKey: digest === undefined ? undefined : cached.digestKey };
}

function remember({ id, check }: Fingerprint, { plan, digestKey }: PastPlan, parent?: number, isShared = false): void {
  const kept = withDigest(plan, digestKey === undefined ? plan.cut?.digest : undefined);
  cachedPlans.set(id, { plan: kept, digestKey, check, parent }, { size: isShared ? ownBytesOf(kept) : bytesOf(kept) });
}

function advanced(from: PastPlan | undefined, job: Job, length: number): PastPlan & Outcome {
  const outcome = advance(from?.plan ?? emptyPlan(startOf(job.conversation, length)), job, length);
  return { ...outcome, digestKey: outcome.plan.cut === from?.plan.cut ? from?.digestKey : undefined };
}

/** The length of the history at the last call before this one, if there was one. */
function lastCallOf({ conversation: { outlines, lead } }: Job): number | undefined {
  for (let index = outlines.length - 1; index > lead; index--) if (isCallPoint(outlines, index)) return index;
  return undefined;
}

/**
 * Decides a past call, from the latest plan that is cached: another process may have served the calls since, or their
 * system prompts had another size. The plan may be over budget, as that call's failure is no reason to fail this one.
 */
function pastPlan(job: Job, length: number): PastPlan {
  const start = startOf(job.conversation, length);
  const calls: number[] = [];
  for (let index = start + 1; index < length; index++)
    if (isCallPoint(job.conversation.outlines, index)) calls.push(index);
  const latest = fingerprintsAt(job, calls).findLast(({ id }) => cachedPlans.has(id));
  return advanced(latest && recalled(latest), job, length);
}

/** Drops the plan that no retry can need any more, and its digest unless the plan after it shares that. */
function forgetParent({ parent, digestKey }: CachedPlan): void {
  if (parent === undefined) return;
  const parentKey = cachedPlans.peek(parent)?.digestKey;
  if (parentKey !== undefined && parentKey !== digestKey) forgetDigest(parentKey);
  cachedPlans.delete(parent);
}

/** Decides this call. `previous` is the plan of the call before it. */
export function planCall(job: Job): Outcome & { previous: Plan | undefined } {
  const { length } = job.conversation.entries;
  const lastCall = lastCallOf(job);
  const fingerprints = fingerprintsAt(job, lastCall === undefined ? [length] : [lastCall, length]);
  const fingerprint = fingerprints.pop() as Fingerprint;
  const [last] = fingerprints;
  const known = last && recalled(last);
  const previous = lastCall === undefined ? undefined : (known ?? pastPlan(job, lastCall));
  const current = advanced(previous, job, length);
  const { plan, overflow } = current;
  if (plan.cut && plan.cut.digest === undefined && !overflow) current.digestKey = keepDigest(digestOf(plan, job));

  if (known) forgetParent(known);
  // A retry starts from the plan before. That is put in first, so it is evicted no later than the one that pays for both.
  if (last && previous) {
    const { digestKey } = previous.plan.cut === plan.cut ? current : previous;
    remember(last, { plan: previous.plan, digestKey }, undefined, !cutBetween(previous.plan, plan));
  }
  remember(fingerprint, current, last?.id);
  return { plan, previous: previous?.plan, overflow };
}
