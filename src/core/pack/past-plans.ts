// `pack` keeps no state, so it finds what earlier calls sent by making their decisions again.
import { LRUCache } from "lru-cache";
import { startOf } from "../outline/conversation.ts";
import { isCallPoint } from "../outline/pairing.ts";
import type { Job } from "../planner/index.ts";
import { advance, emptyPlan, type Outcome, type Plan } from "../planner/index.ts";

/** A plan from an earlier call. It only saves time: deciding again would reach the same one. */
interface CachedPlan {
  plan: Plan;
  /** The entries that it was made for. A held entry's id is negative. */
  ids: Float64Array;
  /** The key of the plan before it, which is of no use once this one has a successor. */
  parent: string | undefined;
}

const MAX_BYTES = 32 * 2 ** 20;
/** A caller may skip calls, for instance when another process served them. */
const CALLS_SEARCHED = 16;

function bytesOf({ plan, ids }: CachedPlan): number {
  let bytes = 1000 + ids.byteLength + plan.turns.length * 8 + (plan.cut?.allowance ?? 0) * 12;
  for (const round of [...plan.opening, ...plan.rounds]) {
    bytes += 16 * (round.returned?.tokens ?? 0);
    for (const { edits } of round.slots)
      bytes += edits ? Object.values(edits).reduce((sum, { to }) => sum + 200 + 2 * (to?.length ?? 0), 200) : 200;
  }
  return bytes;
}

const cachedPlans = new LRUCache<string, CachedPlan>({ maxSize: MAX_BYTES, sizeCalculation: bytesOf });

const idAt = (job: Job, index: number): number => (job.conversation.ids[index] ?? 0) * (job.held[index] ? -1 : 1);

function keyOf(job: Job, length: number): string {
  const { conversation, settings } = job;
  return `${length} ${idAt(job, conversation.lead)} ${idAt(job, length >> 1)} ${idAt(job, length - 1)} ${JSON.stringify(settings)}`;
}

function remember(job: Job, plan: Plan, parent: string | undefined): void {
  const ids = new Float64Array(plan.length);
  for (let index = 0; index < ids.length; index++) ids[index] = idAt(job, index);
  const grandparent = parent === undefined ? undefined : cachedPlans.peek(parent)?.parent;
  if (grandparent !== undefined) cachedPlans.delete(grandparent);
  cachedPlans.set(keyOf(job, plan.length), { plan, ids, parent });
}

function recalled(job: Job, length: number): Plan | undefined {
  const cached = cachedPlans.get(keyOf(job, length));
  if (!cached) return undefined;
  for (let index = 0; index < length; index++) if (cached.ids[index] !== idAt(job, index)) return undefined;
  return cached.plan;
}

/** The length of the history at the last call before `length`, if there was one after `start`. */
function callBefore(job: Job, length: number, start: number): number | undefined {
  for (let index = length - 1; index > start; index--) if (isCallPoint(job.conversation.outlines, index)) return index;
  return undefined;
}

/** The plan of a past call. It may be over budget: that call's failure is no reason to fail this one. */
function pastPlan(job: Job, length: number): Plan {
  const start = startOf(job.conversation, length);
  let known: Plan | undefined;
  let at: number | undefined = length;
  for (let searched = 0; !known && at !== undefined && searched < CALLS_SEARCHED; searched++) {
    known = recalled(job, at);
    at = callBefore(job, at, start);
  }
  if (known?.length === length) return known;

  const { plan } = advance(known ?? emptyPlan(start), job, length);
  remember(job, plan, undefined);
  return plan;
}

/** Decides this call. `previous` is the plan of the call before it. */
export function planCall(job: Job): Outcome & { previous: Plan | undefined } {
  const { length } = job.conversation.entries;
  const lastCall = callBefore(job, length, job.conversation.lead);
  const previous = lastCall === undefined ? undefined : pastPlan(job, lastCall);
  const { plan, overflow } = advance(previous ?? emptyPlan(startOf(job.conversation)), job);
  remember(job, plan, lastCall === undefined ? undefined : keyOf(job, lastCall));
  return { plan, previous, overflow };
}
