// `pack` keeps no state, so it finds what earlier calls sent by making their decisions again.
import { LRUCache } from "lru-cache";
import { startOf } from "../outline/conversation.ts";
import { arrive, isCallPoint } from "../planner/arrive.ts";
import { decide } from "../planner/decide.ts";
import type { Job } from "../planner/job.ts";
import { copyPlan, emptyPlan, type Plan } from "../planner/plan.ts";

/** A plan from an earlier call. It only saves time: the replay would reach the same one. */
interface CachedPlan {
  plan: Plan;
  /** The entries that it was made for. A held entry's id is negative. */
  ids: Float64Array;
  /** The checkpoint before it, which is of no use once this one has a successor. */
  parent: string | undefined;
}

const MAX_BYTES = 32 * 2 ** 20;
/** A caller may skip calls, for instance when another process served them. */
const CALLS_SEARCHED = 16;

function bytesOf({ plan, ids }: CachedPlan): number {
  let bytes =
    1000 + ids.byteLength + plan.turns.length * 8 + plan.openCalls.length * 200 + (plan.cut?.allowance ?? 0) * 12;
  for (const round of [...plan.opening, ...plan.rounds]) {
    for (const { edits } of round.slots)
      bytes += edits ? Object.values(edits).reduce((sum, { to }) => sum + 200 + 2 * (to?.length ?? 0), 200) : 200;
  }
  return bytes;
}

const checkpoints = new LRUCache<string, CachedPlan>({ maxSize: MAX_BYTES, sizeCalculation: bytesOf });

const idAt = (job: Job, index: number): number => (job.conversation.ids[index] ?? 0) * (job.held[index] ? -1 : 1);

function keyOf(job: Job, length: number): string {
  const { conversation, settings } = job;
  return `${length} ${idAt(job, conversation.lead)} ${idAt(job, length >> 1)} ${idAt(job, length - 1)} ${JSON.stringify(settings)}`;
}

function remember(job: Job, plan: Plan, parent: string | undefined): void {
  const ids = new Float64Array(plan.length);
  for (let index = 0; index < ids.length; index++) ids[index] = idAt(job, index);
  const grandparent = parent === undefined ? undefined : checkpoints.peek(parent)?.parent;
  if (grandparent !== undefined) checkpoints.delete(grandparent);
  checkpoints.set(keyOf(job, plan.length), { plan, ids, parent });
}

function recalled(job: Job, length: number): Plan | undefined {
  const checkpoint = checkpoints.get(keyOf(job, length));
  if (!checkpoint) return undefined;
  for (let index = 0; index < length; index++) if (checkpoint.ids[index] !== idAt(job, index)) return undefined;
  return checkpoint.plan;
}

/** The length of the history at the last call before `length`, if there was one after `start`. */
function callBefore(job: Job, length: number, start: number): number | undefined {
  for (let index = length - 1; index > start; index--) if (isCallPoint(job.conversation, index)) return index;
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

  const plan = known ? copyPlan(known) : emptyPlan(start);
  for (let point = plan.length + 1; point <= length; point++) {
    if (!isCallPoint(job.conversation, point)) continue;
    arrive(plan, job, point);
    decide(plan, job);
  }
  remember(job, plan, undefined);
  return plan;
}

export interface Replay {
  plan: Plan;
  /** The plan of the call before this one. */
  previous: Plan | undefined;
  /** The least that could be sent, when even that is over budget. */
  overflow: Plan | undefined;
}

export function replay(job: Job): Replay {
  const { length } = job.conversation.entries;
  const start = startOf(job.conversation, length);
  const lastCall = callBefore(job, length, job.conversation.lead);
  const previous = lastCall === undefined ? undefined : pastPlan(job, lastCall);
  const plan = previous?.start === start ? copyPlan(previous) : emptyPlan(start);
  arrive(plan, job, length);
  const overflow = decide(plan, job);
  remember(job, plan, lastCall === undefined ? undefined : keyOf(job, lastCall));
  return { plan, previous, overflow };
}
