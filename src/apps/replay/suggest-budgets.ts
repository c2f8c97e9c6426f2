import { totalTokens } from "../../core/outline/conversation.ts";
import { budgetOf, placePins } from "../../core/planner/index.ts";
import { modelWindow } from "../../core/tokens/model-window.ts";
import type { Recording } from "./recording.ts";

const HISTORY_SHARES = [0.25, 0.5];
const LEAST_ROOM = 1000;

/** Round budgets that leave room for a quarter and for half of the history, within the model's window. */
export function suggestBudgets({ conversation, pins }: Recording): number[] {
  const { model } = conversation;
  const policy = placePins(conversation, pins).tokens;
  const limit = model && modelWindow(model) ? budgetOf({}, model) : Number.POSITIVE_INFINITY;
  const history = Math.min(totalTokens(conversation), 2 * limit) - policy;
  return HISTORY_SHARES.map((share) =>
    Math.min(limit, Number((policy + Math.max(LEAST_ROOM, history * share)).toPrecision(2))),
  );
}
