// `pack` keeps no state, so it finds what earlier calls sent by making their decisions again.
import { LRUCache } from "lru-cache";
import { type Fingerprint, Hasher } from "../../base/json/fingerprint.ts";
import { startOf } from "../outline/conversation.ts";
import { isCallPoint } from "../outline/pairing.ts";
import { advance, cutBetween, digestOf, emptyPlan, type Job, type Outcome, type Plan } from "../planner/index.ts";

/** A plan from an earlier call. It only saves time: deciding again would reach the same one. */
interface CachedPlan {
  plan: Plan;
  /** The half of its fingerprint that is not its key. */
  check: number;
  /** The key of the plan before it, which is of no use once this one has a successor. */
  parent: number | undefined;
}

/** docs/reference.md states this bound. */
const MAX_BYTES = 42 * 2 ** 20;
const BYTES = { plan: 600, round: 130, slot: 60, edit: 200, token: 12, pointer: 8 };

const cachedPlans = new LRUCache<number, CachedPlan>({ maxSize: MAX_BYTES });
const hasher = new Hasher();

/** What a plan takes beside a successor that shares its rounds, its digest and its notes. */
const ownBytesOf = (plan: Plan): number => BYTES.plan + BYTES.pointer * (plan.rounds.length + plan.turns.length);

/** The digest and the notes live as long as the plan does. `digest` is absent if it may yet be written. */
function bytesOf(plan: Plan, digest?: string): number {
  let bytes = ownBytesOf(plan) + (digest === undefined ? BYTES.token * (plan.cut?.allowance ?? 0) : 2 * digest.length);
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

function recalled({ id, check }: Fingerprint): CachedPlan | undefined {
  const cached = cachedPlans.get(id);
  return cached?.check === check ? cached : undefined;
}

function remember({ id, check }: Fingerprint, plan: Plan, parent: number | undefined, size: number): void {
  cachedPlans.set(id, { plan, check, parent }, { size });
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
function pastPlan(job: Job, length: number): Plan {
  const start = startOf(job.conversation, length);
  const calls: number[] = [];
  for (let index = start + 1; index < length; index++)
    if (isCallPoint(job.conversation.outlines, index)) calls.push(index);
  const latest = fingerprintsAt(job, calls).findLast(recalled);
  return advance((latest && recalled(latest)?.plan) ?? emptyPlan(start), job, length).plan;
}

/** Decides this call. `previous` is the plan of the call before it. */
export function planCall(job: Job): Outcome & { previous: Plan | undefined } {
  const { length } = job.conversation.entries;
  const lastCall = lastCallOf(job);
  const fingerprints = fingerprintsAt(job, lastCall === undefined ? [length] : [lastCall, length]);
  const current = fingerprints.pop() as Fingerprint;
  const [last] = fingerprints;
  const known = last && recalled(last);
  const previous = lastCall === undefined ? undefined : (known?.plan ?? pastPlan(job, lastCall));
  const { plan, overflow } = advance(previous ?? emptyPlan(startOf(job.conversation)), job);

  if (known?.parent !== undefined) cachedPlans.delete(known.parent);
  // A retry starts from the plan before. That is put in first, so it is evicted no later than the one that pays for both.
  if (last && previous)
    remember(last, previous, undefined, cutBetween(previous, plan) ? bytesOf(previous) : ownBytesOf(previous));
  remember(current, plan, last?.id, bytesOf(plan, overflow ? undefined : digestOf(plan, job)));
  return { plan, previous, overflow };
}
