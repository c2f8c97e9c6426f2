import { startOf } from "../../../core/outline/conversation.ts";
import { isCallPoint } from "../../../core/outline/pairing.ts";
import type { Job } from "../../../core/planner/index.ts";
import { fingerprint } from "../../log/identity.ts";
import type { Log, LoggedCall } from "../../log/log.ts";
import type { ReadRequest } from "./read-request.ts";
import { lastCallOn, type Sent, sentBy } from "./sent.ts";

export interface Earlier {
  /** The latest call on this branch. */
  last: Sent | undefined;
  /** The latest that this call can go on from: the model answered it, or this is a retry. */
  base: Sent | undefined;
}

/** A stored plan cannot be carried on under other values of these options. */
export const shapeOf = ({ settings: { window, digest, maxResultTokens } }: Job): string =>
  fingerprint(JSON.stringify([window, digest, maxResultTokens])).slice(0, 8);

export function earlierCalls(log: Log, { logged }: ReadRequest, job: Job): Earlier {
  const { conversation } = job;
  const wasAnswered = ({ entry }: LoggedCall): boolean =>
    conversation.lead + entry.length === conversation.entries.length ||
    isCallPoint(conversation.outlines, conversation.lead + entry.length);
  const [lastCall, baseCall] = [lastCallOn(logged, log), lastCallOn(logged, log, wasAnswered)];
  const last = lastCall && sentBy(lastCall, log, job);
  const base = baseCall === lastCall ? last : baseCall && sentBy(baseCall, log, job);
  return {
    last,
    base: base?.call.shape === shapeOf(job) && base.plan.start === startOf(conversation) ? base : undefined,
  };
}
