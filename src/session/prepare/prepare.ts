import { HoldallError } from "../../error.ts";
import { wireOf } from "../../formats/wires.ts";
import { checkFormat, commit } from "../../log/commit.ts";
import { fingerprint } from "../../log/identity.ts";
import type { Call, Log, SessionName } from "../../log/log.ts";
import type { CallRecord } from "../../log/records.ts";
import { startOf } from "../../outline/conversation.ts";
import { isCallPoint } from "../../pack/arrive.ts";
import { createJob, type Job } from "../../pack/job.ts";
import type { PackOptions } from "../../pack/options.ts";
import { requestWith } from "../../pack/pack.ts";
import { extendsEntries, type Rendered, render } from "../../pack/render.ts";
import { roomOf } from "../../pack/room.ts";
import { budgetTooSmall } from "../../pack/too-small.ts";
import type { Services } from "../services.ts";
import { summaryIsDue } from "../summary/due.ts";
import type { SummaryJob } from "../summary/summaries.ts";
import { calibrationOf } from "./calibration.ts";
import { type Decision, decideCall, jobWith } from "./decide-call.ts";
import type { PrepareOptions } from "./options.ts";
import { type ReadRequest, readRequest, sizesAfter } from "./read-request.ts";
import { type Prepared, sessionReport } from "./report.ts";
import { lastCallOn, type Sent, sentBy } from "./sent.ts";
import { shortenedSince, storedPlan } from "./stored-plan.ts";
import { gatherWanted } from "./wanted.ts";

interface Earlier {
  /** The latest call on this branch. */
  last: Sent | undefined;
  /** The latest that this call can go on from: the model answered it, or this is a retry. */
  base: Sent | undefined;
}

const shapeOf = ({ settings: { window, digest, maxResultTokens } }: Job): string =>
  fingerprint(JSON.stringify([window, digest, maxResultTokens])).slice(0, 8);

function earlierCalls(log: Log, { logged }: ReadRequest, job: Job): Earlier {
  const { conversation } = job;
  const wasAnswered = ({ entry }: Call): boolean =>
    conversation.lead + entry.length === conversation.entries.length ||
    isCallPoint(conversation, conversation.lead + entry.length);
  const [lastCall, baseCall] = [lastCallOn(logged, log), lastCallOn(logged, log, wasAnswered)];
  const last = lastCall && sentBy(lastCall, log, job);
  const base = baseCall === lastCall ? last : baseCall && sentBy(baseCall, log, job);
  return {
    last,
    base: base?.call.shape === shapeOf(job) && base.plan.start === startOf(conversation) ? base : undefined,
  };
}

/** Whether this request fails to extend the one before it. */
function isCut(
  log: Log,
  read: ReadRequest,
  bare: Job,
  last: Sent | undefined,
  decision: Decision,
  { entries }: Rendered,
): boolean {
  if (!last)
    return (
      Boolean(log.row?.last_call) ||
      (decision.unseen !== undefined && !extendsEntries(entries, render(decision.unseen, decision.job).entries))
    );
  const { call, pins, notes, plan } = last;
  if (call !== log.lastCall || call.policy !== read.policy || JSON.stringify(pins) !== JSON.stringify(decision.pins))
    return true;
  return !extendsEntries(entries, render(plan, jobWith(bare, pins, notes)).entries);
}

interface Outcome {
  /** Absent when a summary must be written first. */
  prepared?: Prepared<object>;
  summary: SummaryJob | undefined;
}

async function prepareOn(
  services: Services,
  log: Log,
  request: object,
  given: PrepareOptions,
  mayWait: boolean,
): Promise<Outcome> {
  const options = { ...given, format: given.format ?? log.format } as PackOptions;
  wireOf(options.format);
  checkFormat(log, options.format);
  const read = await readRequest(services.store, log, request, options);
  const { conversation, branch } = read;
  const asCounted = createJob(conversation, { ...options, pins: [] });
  const calibration = calibrationOf(log.state, conversation);
  const bare = {
    ...asCounted,
    settings: { ...asCounted.settings, budget: Math.floor(asCounted.settings.budget / calibration.scale) },
  };

  const { last, base } = earlierCalls(log, read, bare);
  const wanted = await gatherWanted(services, log, read, asCounted, given, last);
  const prefixChanged = base ? base.call.policy !== read.policy : Boolean(log.row?.last_call);
  const decision = decideCall(bare, wanted, { base, prefixChanged, cutDue: log.state.cutDue === true });
  const { job, plan, opensEpoch, note } = decision;
  if (decision.overflow) {
    const { code, message } = budgetTooSmall(decision.overflow, job);
    const why = calibration.scale === 1 ? "" : ` Reported usage scaled the budget from ${asCounted.settings.budget}.`;
    throw new HoldallError(code, message + why);
  }

  const room = Math.floor(roomOf(plan, job));
  const due = services.summaries && summaryIsDue(plan, job, log.summaryOf(read.logged)?.entry.length ?? 0);
  const summary = due ? { room, count: conversation.meter.text } : undefined;
  if (mayWait && summary && plan.cut !== base?.plan.cut) {
    await commit(services.store, log, { branch });
    return { summary };
  }

  const rendered = render(plan, job);
  const sent = requestWith(read.request, job, rendered);
  const retrieved = opensEpoch || wanted.retrieved !== base?.retrieved ? wanted.retrieved : undefined;
  const shortened =
    base && !opensEpoch ? shortenedSince(Math.min(base.plan.length, plan.arrival), plan, conversation.lead) : [];
  const isRetry =
    base?.call === log.lastCall &&
    base?.plan.length === plan.length &&
    !opensEpoch &&
    !note &&
    !retrieved &&
    base.plan.tokens === plan.tokens;
  const record: CallRecord = {
    ...(opensEpoch
      ? { opens: { plan: storedPlan(plan, conversation.lead), pins: decision.pins } }
      : { base: base?.call.seq }),
    shortened: shortened.length > 0 ? shortened : undefined,
    note,
    retrieved,
    policy: read.policy,
    shape: shapeOf(job),
    model: conversation.model ?? "",
    counted: rendered.tokens,
    room,
    cut: isRetry ? base.call.cut : isCut(log, read, bare, last, decision, rendered),
    marked: read.marked.length > 0 ? read.marked : undefined,
  };
  if (!isRetry) {
    await commit(services.store, log, {
      branch,
      call: { record, epoch: opensEpoch ? undefined : base?.call.epoch },
      sizes: sizesAfter(last?.call.model === record.model ? last.call.entry.length : 0, conversation, options),
      state: { ...log.state, cutDue: undefined },
    });
  } else if (branch.logged !== log.head) await commit(services.store, log, { branch });

  const report = sessionReport({
    log,
    read,
    decision,
    rendered,
    wanted,
    calibration,
    cut: record.cut,
    budget: asCounted.settings.budget,
  });
  return { prepared: { request: sent, report }, summary: services.summaries?.blocking ? undefined : summary };
}

export async function prepare(
  services: Services,
  name: SessionName,
  request: object,
  options: PrepareOptions,
): Promise<Prepared<object>> {
  const { logs, summaries } = services;
  for (let mayWait = summaries?.blocking === true; ; mayWait = false) {
    const { prepared, summary } = await logs.use(name, (log) => prepareOn(services, log, request, options, mayWait));
    const updating = summary && summaries?.update(name, summary);
    if (prepared) return prepared;
    await updating;
  }
}
