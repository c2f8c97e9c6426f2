// What an earlier call sent, rebuilt from its records without deciding anything again.

import { arrive, isCallPoint } from "../../../core/planner/arrive.ts";
import type { Job } from "../../../core/planner/job.ts";
import { type Plan, setRounds } from "../../../core/planner/plan.ts";
import type { Link, Log, LoggedCall } from "../../log/log.ts";
import type { Retrieved, StoredNote } from "../../log/records.ts";
import { restoredPlan, withStoredEdits } from "./stored-plan.ts";

export interface Sent {
  call: LoggedCall;
  plan: Plan;
  /** The pins in its system prompt. */
  pins: string[];
  notes: StoredNote[];
  retrieved: Retrieved | undefined;
}

/** The latest call on a branch that passes the test. */
export function lastCallOn(
  branch: readonly Link[],
  log: Log,
  test: (call: LoggedCall) => boolean = () => true,
): LoggedCall | undefined {
  for (let position = branch.length - 1; position >= 0; position--) {
    const call = log.callAt(branch[position] as Link);
    if (call && test(call)) return call;
  }
  return undefined;
}

/** The lengths at which the model was called after `plan`, and last the given one. */
export function* callPoints(plan: Plan, job: Job, length: number): Generator<number> {
  for (let point = plan.length + 1; point <= length; point++)
    if (point === length || isCallPoint(job.conversation, point)) yield point;
}

export function sentBy(call: LoggedCall, log: Log, job: Job): Sent | undefined {
  const epoch: LoggedCall[] = [];
  for (let each: LoggedCall | undefined = call; each; each = log.calls.get(each.base ?? 0)) epoch.push(each);
  const [first] = epoch.reverse();
  if (!first?.opens) return undefined;

  const plan = restoredPlan(first.opens.plan, first.entry.length, job);
  for (const point of callPoints(plan, job, job.conversation.lead + call.entry.length)) arrive(plan, job, point);
  const edited = new Map(
    epoch.flatMap(({ shortened = [] }) => shortened.map(([position, edits]) => [position, edits])),
  );
  if (edited.size > 0)
    setRounds(
      plan,
      plan.rounds.map((round) => withStoredEdits(job, round, edited)),
    );
  return {
    call,
    plan,
    pins: first.opens.pins,
    notes: epoch.filter(({ note }) => note).map(({ note }) => note as StoredNote),
    retrieved: epoch.findLast(({ retrieved }) => retrieved)?.retrieved,
  };
}
