// Between the planner's plans and their stored form. Stored positions leave out the leading system entries.

import { outlineAt } from "../../../core/outline/conversation.ts";
import { editRound } from "../../../core/planner/edit.ts";
import type { Job } from "../../../core/planner/job.ts";
import { emptyPlan, type Plan, type Round, type Slot, setRounds } from "../../../core/planner/plan.ts";
import { digestTokens } from "../../../core/planner/render.ts";
import type { StoredPlan, StoredRound, StoredSlot } from "../../log/records.ts";

function storedSlot({ index, edits }: Slot, lead: number): StoredSlot {
  if (!edits) return [index - lead];
  return [index - lead, Object.fromEntries(Object.entries(edits).map(([piece, { to }]) => [piece, to]))];
}

/** The edited slots from `index` on. */
export function shortenedSince(index: number, plan: Plan, lead: number): StoredSlot[] {
  const rounds = plan.rounds.slice(plan.rounds.findLastIndex(({ start }) => start < index) + 1);
  return rounds.flatMap(({ slots }) => slots.filter(({ edits }) => edits).map((slot) => storedSlot(slot, lead)));
}

export function withStoredEdits(job: Job, round: Round, edited: ReadonlyMap<number, StoredSlot[1]>): Round {
  const editsOf = ({ index }: Slot): StoredSlot[1] => edited.get(index - job.conversation.lead);
  return round.slots.some(editsOf) ? editRound(job, round, (_, slot, piece) => editsOf(slot)?.[piece]) : round;
}

/** The fields that both forms share, moved by `by` entries. */
function shifted(plan: Plan | StoredPlan, by: number): Omit<StoredPlan, "rounds" | "opening"> {
  const { start, arrival, turns, openCalls, unpaired, cut } = plan;
  return {
    start: start + by,
    arrival: arrival + by,
    turns: turns.map((index) => index + by),
    openCalls: openCalls.map((call) => ({ ...call, entry: call.entry + by, round: call.round + by })),
    unpaired: unpaired === undefined ? undefined : unpaired + by,
    cut: cut && { at: cut.at + by, allowance: cut.allowance, digest: cut.digest ?? "" },
  };
}

/** Takes a plan that has been rendered, so that its digest is written. */
export function storedPlan(plan: Plan, lead: number): StoredPlan {
  const store = ({ start, slots, group, lasting }: Round): StoredRound => ({
    start: start - lead,
    slots: slots.map((slot) => storedSlot(slot, lead)),
    group: group === start ? undefined : group - lead,
    lasting,
  });
  return { ...shifted(plan, -lead), rounds: plan.rounds.map(store), opening: plan.opening.map(store) };
}

export function restoredPlan(stored: StoredPlan, length: number, job: Job): Plan {
  const { conversation } = job;
  const { lead } = conversation;
  const restore = ({ start, slots, group = start, lasting }: StoredRound): Round => {
    const whole = slots.map(([position]) => ({
      index: lead + position,
      tokens: outlineAt(conversation, lead + position).tokens,
    }));
    const round = { start: lead + start, group: lead + group, lasting, slots: whole };
    return withStoredEdits(job, round, new Map(slots.map(([position, edits]) => [position, edits])));
  };
  const plan: Plan = {
    ...emptyPlan(0),
    ...shifted(stored, lead),
    length: lead + length,
    opening: stored.opening.map(restore),
  };
  setRounds(plan, stored.rounds.map(restore));
  // Another model may count the same digest as more.
  if (plan.cut?.digest)
    plan.cut = { ...plan.cut, allowance: Math.max(plan.cut.allowance, digestTokens(job, plan.cut.digest)) };
  return plan;
}
