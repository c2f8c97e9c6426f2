// A plan only sets tokens aside for its digest and notes. Here they get their text.

import { namesOf } from "../clips/names.ts";
import type { QuoteSettings } from "../digest/calls.ts";
import type { Remains } from "../digest/events.ts";
import { type Named, namedAgain, quoteNamed } from "../digest/named-again.ts";
import { RETURNS } from "../digest/tuning.ts";
import { writeDigest } from "../digest/write-digest.ts";
import { sizeOfMessage } from "../outline/conversation.ts";
import { NOTE_CLOSE, NOTE_OPEN } from "../outline/marks.ts";
import { newestTurn } from "../outline/turns.ts";
import { editRound } from "./edit.ts";
import type { Job } from "./job.ts";
import { type Outgoing, say, sizeOf } from "./outgoing.ts";
import {
  type Cut,
  type Draft,
  excessOf,
  outlineOf,
  type Plan,
  type Returned,
  type Round,
  type Slot,
  slotAt,
  tokensOf,
} from "./plan.ts";
import { isResult } from "./round.ts";

const UNEDITED = {};

/** What the plan sends of the first `length` entries. */
function remainsOf(plan: Plan, { unquoted }: Job, length: number): Remains {
  // Nearly all entries of a long history lie in the gap after the opening.
  const openingEnd = (plan.opening.at(-1)?.slots.at(-1)?.index ?? -1) + 1;
  const firstRecent = plan.rounds.find(({ start }) => start >= openingEnd)?.start ?? openingEnd;
  const editsAt: Remains["editsAt"] = (index) => {
    const slot = index >= firstRecent || index < openingEnd ? slotAt(plan, index) : undefined;
    return slot && (slot.edits ?? UNEDITED);
  };
  return { start: plan.start, length, editsAt, unquoted };
}

function quoteSettingsOf(plan: Plan, { conversation, settings, toolRules }: Job, length: number): QuoteSettings {
  const index = newestTurn(conversation, length);
  const follows = !plan.opening.some(({ slots }) => slots.some((slot) => slot.index === index));
  return { recallTool: settings.recallTool, toolRules, request: { index, follows } };
}

const PAIR_REQUEST = "Give me a record of the earlier part of our conversation.";
const PAIR_RESUME = "Carry on from there.";

export function wrapDigest(job: Job, digest: string): Outgoing[] {
  if (job.settings.digest !== "pair") return [say(job, "user", digest)];
  return [say(job, "user", PAIR_REQUEST), say(job, "model", digest), say(job, "user", PAIR_RESUME)];
}

export function digestTokens(job: Job, digest: string): number {
  return sizeOf(job, wrapDigest(job, digest));
}

/** Every request of an epoch holds the same digest, so it is written once. */
const digests = new WeakMap<Cut, string>();

/** The digest of the plan's cut. It is empty if there is no cut, no room for a digest, or nothing to record. */
export function digestOf(plan: Plan, job: Job): string {
  const { cut } = plan;
  if (!cut || cut.allowance === 0) return "";
  let digest = cut.digest ?? digests.get(cut);
  if (digest === undefined) {
    const { summaryTokens } = job.settings;
    const settings = { ...quoteSettingsOf(plan, job, cut.at), summary: job.summary, summaryTokens };
    const tokens = cut.allowance - digestTokens(job, "");
    digest = writeDigest(job.conversation, remainsOf(plan, job, cut.at), settings, tokens);
    digests.set(cut, digest);
  }
  return digest;
}

/** What is left of the digest's allowance. */
export function spareTokens(plan: Plan, job: Job): number {
  const digest = digestOf(plan, job);
  return digest ? (plan.cut?.allowance ?? 0) - digestTokens(job, digest) : 0;
}

// Sends a clip that was cut beside the new entry that names it. Nobody has cached that entry yet, so the prefix stays.

const INTRODUCTION = "Excerpts of what was cut. → marks tool output.";
/** A note that is joined to a text can cost a little more than it does alone. */
const JOINING_TOKENS = 4;

const noteOf = (quotes: string): string => [NOTE_OPEN, INTRODUCTION, quotes, NOTE_CLOSE].join("\n");

export const noteTokens = ({ conversation }: Job, note: string): number =>
  note ? sizeOfMessage(conversation, note) + JOINING_TOKENS : 0;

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

const notes = new WeakMap<Returned, string>();

/**
 * The note that is sent with each round that has one. It leaves out what the digest and the notes before it hold, and
 * may use the tokens that those left over.
 */
export function returnedNotes(plan: Plan, job: Job): Map<Round, string> {
  const sent = new Map<Round, string>();
  if (!plan.rounds.some(({ returned }) => returned)) return sent;
  let spare = spareTokens(plan, job);
  for (const round of plan.rounds) {
    const { returned } = round;
    if (!returned) continue;
    spare += returned.tokens;
    let note = returned.text ?? notes.get(returned);
    if (note === undefined) {
      const length = (round.slots.at(-1)?.index ?? 0) + 1;
      const remains = remainsOf(plan, job, length);
      const named = namedAgain(job.conversation, remains, length - returned.arrived);
      const shown = [digestOf(plan, job), ...sent.values()].join("\n");
      const room = { remains, shown, tokens: spare - noteTokens(job, noteOf("")) };
      const quotes = quoteNamed(job.conversation, named, quoteSettingsOf(plan, job, length), room);
      note = quotes && noteTokens(job, noteOf(quotes)) <= spare ? noteOf(quotes) : "";
      notes.set(returned, note);
    }
    spare -= noteTokens(job, note);
    if (note) sent.set(round, note);
  }
  return sent;
}

/** The result of a call about an id is likely to be its record, and gets room to come back whole. Otherwise it is a row. */
function tokensFor({ kind, name, events }: Named, share: number): number {
  if (kind !== "id") return share;
  const asked = events.findLast(({ piece, sent }) => sent === null && piece.text.includes(name));
  const record = asked?.kind === "action" ? asked.piece.tokens + (asked.result?.piece.tokens ?? 0) : 0;
  return Math.max(RETURNS.perId, share / 8, record + RETURNS.frame);
}

/** Takes a plan that fits, and sets free room aside for what its new entries name again. */
export function bringBack(plan: Draft, job: Job): void {
  const { conversation, settings } = job;
  const round = plan.rounds.at(-1);
  const mayHide = plan.cut ? plan.cut.at < plan.length : plan.isEdited;
  const place = round && mayHide && settings.digest && !round.returned ? notePlace(job, round) : undefined;
  if (!round || !place) return;
  const named = namedAgain(conversation, remainsOf(plan, job, plan.length), plan.arrival);
  if (named.length === 0) return;

  // A result that is a JSON value must become text to take a note, and the report must say that it has changed.
  const asText = editRound(job, round, (piece, slot, position) =>
    slot === place.slot && position === place.position && piece.json && !slot.edits?.[position]
      ? piece.text
      : undefined,
  );
  const free = -excessOf(plan, job) - (tokensOf(asText) - tokensOf(round));
  const share = (settings.budget - settings.fixedTokens) * RETURNS.share;
  const earlier = plan.rounds.flatMap(({ returned, slots }) =>
    returned ? slots.flatMap((slot) => outlineOf(job, slot).pieces) : [],
  );
  // What was named before in this epoch has had its turn.
  const isNew = ({ name }: Named): boolean =>
    !earlier.some((piece) => name && !isResult(piece) && namesOf(piece).has(name));
  const wanted = named
    .filter(isNew)
    .reduce((sum, each) => sum + tokensFor(each, share), named.some(isNew) ? RETURNS.frame : 0);
  const tokens = Math.floor(Math.min(wanted, share, RETURNS.most, free));
  if (tokens < 0) return;
  const withNote = { ...asText, returned: { tokens, arrived: plan.length - plan.arrival } };
  plan.rounds[plan.rounds.length - 1] = withNote;
  plan.tokens += tokensOf(withNote) - tokensOf(round);
}
