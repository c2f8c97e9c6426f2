// One call of a session: read the request against the log, retrieve what it should carry, plan it, and commit.

import { dig } from "../../../base/json/object.ts";
import { wireOf } from "../../../core/formats/index.ts";
import type { PackOptions } from "../../../core/options/pack-options.ts";
import { outlineAt } from "../../../core/outline/conversation.ts";
import { createJob, timed } from "../../../core/planner/index.ts";
import { type Change, changeLog, checkFormat, commit } from "../../log/commit.ts";
import type { Log, SessionName } from "../../log/log.ts";
import { withShown } from "../../log/records.ts";
import { forgottenAmong } from "../../memory/forgotten.ts";
import { markLateCopies } from "../../memory/late-copies.ts";
import type { Guard } from "../../store/guard.ts";
import { abortable } from "../../waiting.ts";
import { withMark } from "../call-mark.ts";
import type { Services } from "../services.ts";
import { dueSummary } from "../summary/due.ts";
import type { SummaryJob } from "../summary/summaries.ts";
import { decideCall } from "./decide-call.ts";
import type { PrepareOptions } from "./options.ts";
import { readRequest, strikeForgotten } from "./read-request.ts";
import { type Prepared, sessionReport } from "./report.ts";
import { earlierCalls, recordCall } from "./stored-calls.ts";
import { gatherWanted } from "./wanted.ts";

interface Attempt {
  request: object;
  options: PrepareOptions;
  /** The call may stop before a cut, so that a summary is written first. */
  mayWait?: boolean | undefined;
  /** Why the summary that it waited for was not written. */
  failure?: string | undefined;
}

/** Without `prepared`, the call stopped to wait for the summary. */
type Outcome = { prepared?: Prepared<object>; summary: SummaryJob | undefined };

async function prepareOn(services: Services, log: Log, guard: Guard, attempt: Attempt): Promise<Outcome> {
  const { signal, ...rest } = attempt.options;
  signal?.throwIfAborted();
  const options = { ...rest, format: rest.format ?? log.format } as PackOptions;
  wireOf(options.format);
  checkFormat(log, options.format);

  // Read.
  const whole = await readRequest(log, attempt.request, options);
  const { placement } = whole;
  await markLateCopies(guard, log, placement.branch);
  const { documents } = rest;
  const reach = documents?.where && { collections: documents.collections, where: documents.where };
  const hasMarks = guard.followsRemoval;
  const citing = whole.citing.map((index) => outlineAt(whole.conversation, index));
  const forgotten = await forgottenAmong(log, citing, { reach, hasMarks });
  const read = strikeForgotten(whole, forgotten, options);
  // A room is on top of the pins. Without one, they are left to `decideCall`.
  const pins = options.room ? [...(options.pins ?? []), ...log.state.pins.map(({ text }) => text)] : [];
  const untimed = { ...createJob(read.conversation, { ...options, pins }), unquoted: read.unquoted };
  const { job, time } = timed(untimed, log.lastCall?.time, Date.now());
  const known = { log, options: attempt.options, read, job, time, ...earlierCalls(log, read, job) };

  // Retrieve. An abort gives up the session's turn at once, even if indexing or embedding goes on for other callers.
  const wanted = await abortable(gatherWanted(services, known), signal);

  // Plan.
  const made = decideCall(known, wanted);
  const { call, base } = made;
  const summary = services.summaries && dueSummary(made);

  // Commit.
  placement.state = withShown(documents ? { ...placement.state, reach } : placement.state, wanted.shown);
  if (attempt.mayWait && summary && (base ? call.cutSince(base.call) : call.plan.cut)) {
    await commit(guard, log, placement);
    return { summary };
  }
  const request = call.request(read.request);
  const { session, cutReason } = await recordCall(guard, made);
  const report = sessionReport(made, cutReason, attempt.failure);
  const mark = { session, entry: placement.last, sent: placement.sent, isAside: placement.branch.standing === "aside" };
  return { prepared: withMark({ request, report }, mark), summary };
}

/** A rewind is for one request. Left in place after that was refused or stopped, it would turn the next into an edit. */
const withoutRewind = ({ state }: Log): Change | undefined =>
  state.rewound === undefined ? undefined : { state: { ...state, rewound: undefined } };

export async function prepare(services: Services, name: SessionName, request: object, options: PrepareOptions) {
  const { logs, summaries } = services;
  const { signal, memory } = options;
  // One guard for both attempts, or the second would store the history again after a deletion during the summary.
  const begun = logs.guard(name, { spansSessions: Boolean(memory), signal });
  function attempt(how: Partial<Attempt>): Promise<Outcome> {
    const work = (log: Log, guard: Guard) => prepareOn(services, log, guard, { request, options, ...how });
    return abortable(logs.change(name, work, begun), signal).catch((error: unknown) => {
      // An adapter tries again at once with a budget of its own. The caller is told only of the first fault.
      if (dig(error, "code") !== "UNKNOWN_MODEL") changeLog(logs, name, withoutRewind).catch(() => {});
      throw error;
    });
  }
  const { prepared, summary } = await attempt({ mayWait: summaries?.blocking });
  if (summary && !summaries?.blocking) void summaries?.update(name, summary);
  if (prepared) return prepared;
  const failure = summary && (await summaries?.waitFor(name, { ...summary, signal }));
  return (await attempt({ failure })).prepared as Prepared<object>;
}
