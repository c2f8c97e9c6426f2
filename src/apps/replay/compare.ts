import { createJob, type PackOptions } from "../../core/planner/index.ts";
import { packedRun } from "./packed-run.ts";
import { priceOf } from "./price.ts";
import type { Recording } from "./recording.ts";
import { POLICY_NAMES, type Policy, type Run } from "./run.ts";
import { type Totals, totalsOf } from "./totals.ts";
import { trimmedRun } from "./trimmed-run.ts";

export interface Result extends Run {
  totals: Totals;
  /** The US dollars of each call, if the model's prices are known. */
  costs: number[] | undefined;
}

/** Replays a recording under every policy at one budget. `options` apply to Holdall's alone. */
export function compare(
  recording: Recording,
  budget: number,
  options: Pick<PackOptions, "dense" | "oversize" | "toolRules"> = {},
): Result[] {
  const { conversation, pins } = recording;
  const job = createJob(conversation, { ...options, budget, pins });
  const price = priceOf(conversation.model);
  return (Object.keys(POLICY_NAMES) as Policy[]).map((policy) => {
    const run = policy === "holdall" ? packedRun(recording, job) : trimmedRun(recording, job, policy);
    const costs = price && run.calls.map(price);
    return { ...run, costs, totals: totalsOf({ policy, budget }, run.calls, recording.calls, costs) };
  });
}
