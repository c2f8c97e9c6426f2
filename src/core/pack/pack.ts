import { HoldallError, invalidRequest } from "../../base/errors.ts";
import { checkOptionNames } from "../../base/option-checks.ts";
import { type Conversation, readConversation } from "../outline/conversation.ts";
import { createJob, type Job } from "../planner/job.ts";
import { checkPackOptions, PACK_OPTION_NAMES, type PackOptions } from "../planner/options.ts";
import { extendsEntries, type Rendered, render } from "../planner/render.ts";
import { type Report, reportOf } from "../planner/report.ts";
import { budgetTooSmall } from "../planner/too-small.ts";
import { replay } from "./past-plans.ts";

type ElementOf<List> = List extends readonly (infer Element)[] ? Exclude<Element, string> : never;
type ListOf<R> = R extends readonly unknown[] ? R : R[Extract<keyof R, "messages" | "input" | "contents" | "prompt">];

/** The type of a request's entries, or a plain object where the request's type does not say. */
export type EntryOf<R> = [ElementOf<ListOf<R>>] extends [never] ? Record<string, unknown> : ElementOf<ListOf<R>>;

type Literals = "" | boolean | Literals[] | { [field: string]: Literals };

/** Any object. The hint keeps `stream: true` or `role: "user"` from being widened, which clients' types would refuse. */
export type AnyRequest = object | Exclude<Literals, string | boolean>;

export interface Packed<R> {
  /** The request to send. It is the object that was passed in when nothing had to change. */
  request: R;
  report: Report;
}

export function requireEntries({ entries, envelope }: Conversation): void {
  if (entries.length === 0 && !envelope.serverState)
    throw invalidRequest(envelope.place, entries, "a list of at least one entry");
}

/** The caller's request with the rendered entries in it. */
export function requestWith<R>(original: R, job: Job, { entries, tokens }: Rendered): R {
  const { conversation, policy, settings } = job;
  if (tokens > settings.budget) {
    throw new HoldallError(
      "INVALID_OPTIONS",
      "tokenizer counts joined text as much more than its parts, so the budget cannot be met. It must be roughly additive.",
    );
  }
  const unchanged =
    entries.length === conversation.entries.length && entries.every((entry, i) => entry === conversation.entries[i]);
  if (conversation.bare) return (unchanged ? original : entries) as R;
  return (unchanged ? policy.body : conversation.wire.withEntries(policy.body, entries)) as R;
}

/**
 * Returns a request that fits the budget, with a report of what became of each entry. Pass the full history
 * on every call and keep it yourself: the result is only for sending. The input is never changed.
 */
export function pack<R extends AnyRequest>(request: R, options: PackOptions<EntryOf<R>>): Packed<R> {
  checkOptionNames(options, PACK_OPTION_NAMES);
  checkPackOptions(options);
  const conversation = readConversation(request, options);
  requireEntries(conversation);
  const job = createJob(conversation, options as PackOptions);
  const { plan, previous, overflow } = replay(job);
  if (overflow) throw budgetTooSmall(overflow, job);
  const rendered = render(plan, job);
  const mayDiffer = previous !== undefined && (previous.cut !== plan.cut || previous.start !== plan.start);
  const cut = mayDiffer && !extendsEntries(rendered.entries, render(previous, job).entries);
  return { request: requestWith(request, job, rendered), report: reportOf(plan, job, rendered, cut) };
}
