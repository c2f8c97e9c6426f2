// Sends a clip that was cut beside the new entry that names it. Nobody has cached that entry yet, so the prefix stays.
import type { QuoteSettings } from "../digest/draft.ts";
import type { Remains } from "../digest/events.ts";
import { namedAgain, type Quote } from "../digest/named-again.ts";
import { RETURNS } from "../digest/tuning.ts";
import { sizeOfEntry } from "../outline/conversation.ts";
import { NOTE_CLOSE, NOTE_OPEN } from "../outline/marks.ts";
import { editRound } from "./edit.ts";
import type { Job } from "./job.ts";
import {
  type Draft,
  excessOf,
  isOpening,
  outlineOf,
  type Plan,
  type Round,
  type Slot,
  taskOf,
  tokensOf,
} from "./plan.ts";

/** Stored quotes are sent under it again, so a change to it costs open sessions their cache once. */
const INTRODUCTION = "Cut earlier and now named again. After → comes tool output.";
/** A note that is joined to a text can cost a little more than it does alone. */
const JOINING_TOKENS = 4;

const noteOf = (texts: readonly string[]): string => [NOTE_OPEN, INTRODUCTION, ...texts, NOTE_CLOSE].join("\n");

export const returnedTokens = ({ conversation }: Job, quotes: readonly Quote[]): number =>
  sizeOfEntry(conversation, conversation.wire.say("user", noteOf(quotes.map(({ text }) => text)))) + JOINING_TOKENS;

function slotAt({ rounds }: Plan, index: number): Slot | undefined {
  let end = 0;
  for (let high = rounds.length; end < high; ) {
    const middle = (end + high) >> 1;
    if ((rounds[middle]?.start ?? 0) <= index) end = middle + 1;
    else high = middle;
  }
  return rounds[end - 1]?.slots.find((slot) => slot.index === index);
}

const UNEDITED = {};

/** What the plan sends of the first `length` entries. */
export function remainsOf(plan: Plan, { unquoted }: Job, length: number): Remains {
  const editsAt: Remains["editsAt"] = (index) => {
    const slot = slotAt(plan, index);
    return slot && (slot.edits ?? UNEDITED);
  };
  return { start: plan.start, length, editsAt, unquoted };
}

export function quoteSettingsOf(plan: Plan, { settings, toolRules }: Job, index: number): QuoteSettings {
  const follows = !plan.rounds.some(
    (round) => isOpening(plan, round) && round.slots.some((slot) => slot.index === index),
  );
  return { canRecall: settings.canRecall, toolRules, request: { index, follows } };
}

/**
 * Where a round's note goes: ahead of the user's message, or else at the end of its last result. Some providers refuse a
 * user message straight after results, and inside a result the quoted text gains no authority.
 */
export function notePlace(job: Job, round: Round): { slot: Slot; position?: number } | undefined {
  const slot = round.slots.findLast((each) => outlineOf(job, each).role !== "system");
  if (!slot) return undefined;
  const { role, pieces } = outlineOf(job, slot);
  if (role === "user") return { slot };
  const position = pieces.findLastIndex(({ kind, locked }) => kind === "result" && !locked);
  return position < 0 || role !== "tool" ? undefined : { slot, position };
}

/** The note that is sent with a round, less what the digest holds. It is empty if there is none. */
export function returnedText({ returned }: Round, digest: string): string {
  const quotes = returned?.quotes.filter(({ clips }) => !clips.every((clip) => digest.includes(clip))) ?? [];
  return quotes.length > 0 ? noteOf(quotes.map(({ text }) => text)) : "";
}

/** Takes a plan that fits, and uses only room that is free. */
export function bringBack(plan: Draft, job: Job): void {
  const { conversation, settings } = job;
  const round = plan.rounds.at(-1);
  const mayHide = plan.cut ? !plan.cut.isInherited && plan.cut.at < plan.length : plan.isEdited;
  const place = round && mayHide && settings.digest && !round.returned ? notePlace(job, round) : undefined;
  if (!round || !place) return;

  const share = (settings.budget - settings.fixedTokens) * RETURNS.share;
  const free = -excessOf(plan, job);
  const quotes = namedAgain(
    conversation,
    remainsOf(plan, job, plan.length),
    { canRecall: settings.canRecall, toolRules: job.toolRules, request: { index: taskOf(plan), follows: true } },
    {
      arrival: plan.arrival,
      tokens: Math.min(Math.max(share, RETURNS.least), RETURNS.most, free - RETURNS.frame),
      hasReturned: (name) => plan.rounds.some(({ returned }) => returned?.quotes.some((quote) => quote.name === name)),
    },
  );
  if (quotes.length === 0) return;
  const returned = { quotes, tokens: returnedTokens(job, quotes) };
  // A result that is a JSON value must become text to take a note, and the report must say that it has changed.
  const asText = editRound(job, round, (piece, slot, position) =>
    slot === place.slot && position === place.position && piece.json && !slot.edits?.[position]
      ? piece.text
      : undefined,
  );
  const added = tokensOf({ ...asText, returned }) - tokensOf(round);
  if (added > free) return;
  plan.rounds[plan.rounds.length - 1] = { ...asText, returned };
  plan.tokens += added;
}
