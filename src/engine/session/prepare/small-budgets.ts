// A call with a small budget, as to a fallback model, cuts what a larger one has room for. Its record says so, and a
// later call with more room goes on from the last call that had lost nothing to that budget.
import { cutBetween, type Job, type Plan } from "../../../core/planner/index.ts";
import type { CallRecord } from "../../log/records.ts";
import type { Sent } from "./sent.ts";

/** Going back costs the prompt cache, so a budget that is only a little larger goes on with what was cut. */
const MUCH_MORE = 1.25;

const isMuchMore = (tokens: number, other: number): boolean => tokens > other * MUCH_MORE;

/** `job` has the budget as the caller set it. */
export function isOutgrown({ squeezed }: CallRecord, { settings, conversation }: Job): boolean {
  if (!squeezed || squeezed.refusedBy === (conversation.model ?? "")) return false;
  return isMuchMore(settings.budget, squeezed.budget);
}

/**
 * Whether this is the first call to a model with much less room. It starts no summary, since one that is short enough
 * for that room would replace the longer one for good.
 */
export function fallsBack(last: CallRecord | undefined, room: number, model = ""): boolean {
  return last !== undefined && last.model !== model && isMuchMore(last.room, room);
}

function losesMore(plan: Plan, base: Plan | undefined): boolean {
  if (!base) return plan.cut !== undefined || plan.isEdited;
  if (cutBetween(base, plan)) return true;
  if (base.length === plan.length) return plan.tokens < base.tokens;
  return plan.rounds.some(({ slots }) => slots.some(({ index, edits }) => edits && index >= base.length));
}

export function squeezeOf(plan: Plan, base: Sent | undefined, budget: number, model: string): CallRecord["squeezed"] {
  const inherited = base?.call.squeezed;
  if (!losesMore(plan, base?.plan) || (inherited && inherited.budget <= budget)) return inherited;
  // The same call to the same model, with less room: the provider has refused the larger request, and would again.
  const isRetry = base?.plan.length === plan.length && base.call.model === model;
  return { budget, refusedBy: isRetry ? model : undefined };
}
