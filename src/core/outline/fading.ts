// Some content stays in a request after the provider has stopped showing it to the model. It has then faded, and costs nothing.
import { type Conversation, outlineAt, startOf } from "./conversation.ts";
import type { Outline } from "./outline.ts";
import { newestTurn } from "./turns.ts";

/** The indexes of the entries that end what came before them. Both are always sent, so nothing that faded comes back. */
export interface Horizon {
  /** The user's newest message, before which some models read no reasoning. */
  turn: number;
  /** The newest entry from the user's side, results included, before which a system message may have cleared itself. */
  message: number;
}

export function horizonAt(outlines: readonly Outline[], length: number, turn: number): Horizon {
  let message = length - 1;
  while (outlines[message]?.role === "system" || outlines[message]?.role === "model") message--;
  return { turn, message };
}

export const hasFaded = ({ role, fleeting }: Outline, index: number, horizon: Horizon): boolean =>
  fleeting > 0 && index < (role === "system" ? horizon.message : horizon.turn);

/** What the model reads of the entries at the end of a request. */
export function tokensReadOf(outlines: readonly Outline[]): number {
  const turn = outlines.findLastIndex(({ speaks }) => speaks);
  const horizon = horizonAt(outlines, outlines.length, turn);
  return outlines.reduce(
    (sum, outline, index) => sum + outline.tokens - (hasFaded(outline, index, horizon) ? outline.fleeting : 0),
    0,
  );
}

/** All that the model reads of a request: nothing that has faded, and nothing before the provider's own compaction. */
export function totalTokens(conversation: Conversation): number {
  const { outlines, preamble, lead, entryTokens, marked } = conversation;
  const start = startOf(conversation);
  let total = outlines.slice(lead, start).reduce((sum, { tokens }) => sum - tokens, preamble.tokens + entryTokens);
  if (marked.fleeting.length === 0) return total;
  const horizon = horizonAt(outlines, outlines.length, newestTurn(conversation));
  for (const index of marked.fleeting) {
    const outline = outlineAt(conversation, index);
    if (index >= start && hasFaded(outline, index, horizon)) total -= outline.fleeting;
  }
  return total;
}
