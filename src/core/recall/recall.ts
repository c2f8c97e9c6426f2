import { describe, HoldallError, invalidOption } from "../../base/errors.ts";
import { checkOptionNames, checkTokens } from "../../base/option-checks.ts";
import {
  type Conversation,
  type CountOptions,
  entryAt,
  outlineAt,
  readConversation,
  refAt,
} from "../outline/conversation.ts";
import { positionOf } from "../outline/marks.ts";
import type { Passage } from "../search/passage.ts";
import { select } from "../search/select.ts";
import { entryText, SOURCES } from "./entry-text.ts";
import { candidatesIn, DEFAULT_QUERY_BUDGET, pageOf } from "./passages.ts";

/** Either `ref` or `query`. A model's arguments to the recall tool can be passed as they are; null means absent. */
export interface RecallQuestion {
  /** From a stub, the digest or the report: returns that entry. */
  ref?: string | null | undefined;
  /** With `ref`: the character to start from. A passage's `next` gives the following page. */
  offset?: number | null | undefined;
  /** Words to search all entries for. */
  query?: string | null | undefined;
  /** The most tokens to return. Default: no limit with `ref`, 2,000 with `query`. */
  budget?: number | undefined;
}

export interface RecallOptions extends RecallQuestion, CountOptions {}

export function checkQuestion({ ref, offset, query, budget }: RecallQuestion): void {
  if (ref != null && typeof ref !== "string") throw invalidOption("ref", ref, "a string from a stub or the report");
  if (query != null && typeof query !== "string") throw invalidOption("query", query, "a string");
  if (!ref && query == null) throw new HoldallError("INVALID_OPTIONS", "Give either ref or query.");
  if (ref && query) throw new HoldallError("INVALID_OPTIONS", "Give either ref or query, not both.");
  if (offset != null && !(Number.isSafeInteger(offset) && offset >= 0))
    throw invalidOption("offset", offset, "a whole number, 0 or more");
  if (budget !== undefined) checkTokens("budget", budget);
}

export function passageAt(conversation: Conversation, index: number): Passage {
  const { pieces, role } = outlineAt(conversation, index);
  return {
    id: refAt(conversation, index),
    text: entryText(pieces),
    source: SOURCES[role],
    entry: entryAt(conversation, index),
  };
}

/** Gets back what `pack` shortened or dropped. `request` is your full history, not the packed one. */
export function recall(request: object, options: RecallOptions): Passage[] {
  checkOptionNames(options, ["format", "model", "tokenizer", "ref", "offset", "query", "budget"]);
  checkQuestion(options);
  const conversation = readConversation(request, options);
  const { entries, lead, meter } = conversation;
  const { ref, offset, query, budget } = options;
  if (!ref) {
    const wholes = conversation.outlines
      .slice(lead)
      .map(({ role, pieces }, position) => ({ role, pieces, passage: passageAt(conversation, lead + position) }));
    const fill = { budget: budget ?? DEFAULT_QUERY_BUDGET, count: meter.text };
    return select(candidatesIn(wholes, query ?? "", fill.budget), query ?? "", fill);
  }
  const index = lead + (positionOf(ref) ?? entries.length);
  if (index >= entries.length || refAt(conversation, index) !== ref) {
    throw new HoldallError(
      "NOT_FOUND",
      `No entry has the ref ${describe(ref)}. Copy the ref exactly, and pass the full history, not the packed request.`,
    );
  }
  return [pageOf(passageAt(conversation, index), offset ?? 0, budget, meter.text)];
}
