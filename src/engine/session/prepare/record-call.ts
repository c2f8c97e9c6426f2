// Stores what a call decided.

import type { CountOptions } from "../../../core/outline/conversation.ts";
import { extendsEntries, type Rendered, render } from "../../../core/planner/render.ts";
import { roomOf } from "../../../core/planner/room.ts";
import { commit } from "../../log/commit.ts";
import type { Log } from "../../log/log.ts";
import type { CallRecord, Retrieved } from "../../log/records.ts";
import type { Store } from "../../store/store.ts";
import { type Decision, jobWith } from "./decide-call.ts";
import { type Earlier, shapeOf } from "./earlier-calls.ts";
import { type ReadRequest, sizesAfter } from "./read-request.ts";
import { shortenedSince, storedPlan } from "./stored-plan.ts";

export interface MadeCall extends Earlier {
  log: Log;
  read: ReadRequest;
  decision: Decision;
  rendered: Rendered;
  retrieved: Retrieved | undefined;
}

/** Whether this request fails to extend the one before it. */
function isCut({ log, read, last, decision, rendered: { entries } }: MadeCall): boolean {
  const { job, unseen } = decision;
  if (!last)
    return (
      Boolean(log.row?.last_call) || (unseen !== undefined && !extendsEntries(entries, render(unseen, job).entries))
    );
  const { call, pins, notes, plan } = last;
  if (call !== log.lastCall || call.policy !== read.policy || JSON.stringify(pins) !== JSON.stringify(decision.pins))
    return true;
  return !extendsEntries(entries, render(plan, jobWith(job, pins, notes)).entries);
}

function recordOf(call: MadeCall): CallRecord {
  const { read, base, decision, rendered, retrieved } = call;
  const { plan, job, opensEpoch, pins, note } = decision;
  const { lead, model = "" } = job.conversation;
  const shortened = base && !opensEpoch ? shortenedSince(Math.min(base.plan.length, plan.arrival), plan, lead) : [];
  return {
    ...(opensEpoch ? { opens: { plan: storedPlan(plan, lead), pins } } : { base: base?.call.seq }),
    shortened: shortened.length > 0 ? shortened : undefined,
    note,
    retrieved: opensEpoch || retrieved !== base?.retrieved ? retrieved : undefined,
    policy: read.policy,
    shape: shapeOf(job),
    model,
    counted: rendered.tokens,
    room: Math.floor(roomOf(plan, job)),
    cut: isCut(call),
    closing: read.closing || undefined,
    marked: read.marked.length > 0 ? read.marked : undefined,
  };
}

/** Returns whether the call is a cut. A retry adds no record, and is a cut if the call that it repeats was. */
export async function recordCall(store: Store, call: MadeCall, options: CountOptions): Promise<boolean> {
  const { log, read, last, base, decision } = call;
  const { branch, conversation } = read;
  const record = recordOf(call);
  const isSamePlan = base?.plan.length === decision.plan.length && base.plan.tokens === decision.plan.tokens;
  if (isSamePlan && base.call === log.lastCall && !record.opens && !record.note && !record.retrieved) {
    if (branch.logged !== log.head) await commit(store, log, { branch });
    return base.call.cut;
  }
  await commit(store, log, {
    branch,
    call: { record, epoch: record.opens ? undefined : base?.call.epoch },
    sizes: sizesAfter(last?.call.model === record.model ? last.call.entry.length : 0, conversation, options),
    state: { ...log.state, cutDue: undefined },
  });
  return record.cut;
}
