import { checkOptionNames } from "../../base/option-checks.ts";
import { inSpan } from "../../base/spans.ts";
import { readConversation, requireEntries } from "../outline/conversation.ts";
import {
  budgetTooSmall,
  checkPackOptions,
  createJob,
  cutBetween,
  extendsEntries,
  PACK_OPTION_NAMES,
  type PackOptions,
  type Report,
  render,
  reportOf,
  requestWith,
} from "../planner/index.ts";
import { planCall } from "./past-plans.ts";
import { reportAttributes, requestAttributes } from "./span-attributes.ts";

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

/**
 * Returns a request that fits the budget, with a report of what became of each entry. Pass the full history
 * on every call and keep it yourself: the result is only for sending. The input is never changed.
 */
export function pack<R extends AnyRequest>(request: R, options: PackOptions<EntryOf<R>>): Packed<R> {
  checkOptionNames(options, PACK_OPTION_NAMES);
  checkPackOptions(options);
  return inSpan(
    "holdall.pack",
    requestAttributes(request, options),
    () => packChecked(request, options),
    reportAttributes,
  );
}

function packChecked<R extends AnyRequest>(request: R, options: PackOptions<EntryOf<R>>): Packed<R> {
  const conversation = readConversation(request, options);
  requireEntries(conversation);
  const job = createJob(conversation, options as PackOptions);
  const { plan, previous, overflow } = planCall(job);
  if (overflow) throw budgetTooSmall(overflow, job);
  const rendered = render(plan, job);
  const reason = previous && cutBetween(previous, plan);
  // A cut that only touched the new entries leaves the cache whole.
  const isCut = previous && reason && !extendsEntries(rendered.entries, render(previous, job).entries);
  const report = reportOf(plan, job, rendered, isCut ? reason : undefined);
  return { request: requestWith(request, job, rendered), report };
}
