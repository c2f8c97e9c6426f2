// A history as what happened in it: who said what, and which calls got which results.
import type { Edit, Piece } from "../formats/index.ts";
import { REMINDER, RULES, TOOLS } from "../outline/conventions.ts";
import { type Conversation, outlineAt, pairingOf } from "../outline/conversation.ts";
import { isProse, type SizedPiece } from "../outline/outline.ts";
import { isCommandOutput } from "../outline/turns.ts";
import { shellCommand } from "./invocation.ts";

/** What is still sent of the entries from `start` up to `length`. */
export interface Remains {
  start: number;
  length: number;
  /** The edits of an entry that is still sent. An entry that was dropped has none. */
  editsAt(index: number): Readonly<Record<number, { to: Edit }>> | undefined;
  /** The indexes of entries that must not be quoted. */
  unquoted: ReadonlySet<number> | undefined;
}

/** A piece, with what the model still sees of it: all of it, some other text, or nothing. */
export interface Placed {
  piece: SizedPiece;
  /** The index of its entry, and its position in that. */
  index: number;
  position: number;
  sent: true | string | null;
}

export interface Speech extends Placed {
  kind: "speech";
  by: "user" | "assistant";
  /** The speaker's name, in a chat of several people. */
  speaker: string | undefined;
  /** The attachments that came with these words. */
  attachments: Piece[];
  /** It is a skill's text, which the client added beside the result of the call that loaded it. */
  isSkill: boolean;
}

export interface Action extends Placed {
  kind: "action";
  result: Placed | undefined;
  /** The attachments in its result. */
  attachments: Piece[];
}

export type Event = Speech | Action;

function placedAt(remains: Remains, piece: SizedPiece, index: number, position: number): Placed {
  const edits = remains.editsAt(index);
  const edit = edits ? edits[position]?.to : null;
  return { piece, index, position, sent: edit === undefined ? true : edit };
}

/** The result of the call in a piece, if it has come. */
function resultOf(conversation: Conversation, remains: Remains, index: number, position: number): Placed | undefined {
  const { result } = pairingOf(conversation).calls[index]?.[position] ?? {};
  if (!result || result.index >= remains.length) return undefined;
  const piece = outlineAt(conversation, result.index).pieces[result.position] as SizedPiece;
  return placedAt(remains, piece, result.index, result.position);
}

function attachmentsOf(conversation: Conversation, result: Placed | undefined): Piece[] {
  const pieces = result ? outlineAt(conversation, result.index).pieces : [];
  if (pieces.length < 2 || !result) return [];
  const after = pieces.slice(result.position + 1);
  const end = after.findIndex((piece) => !piece.inResult);
  return after.slice(0, end < 0 ? undefined : end).filter(({ kind }) => kind === "media");
}

/** Adds what happened in the entry at `index`. Reasoning, reminders and system text are no events. */
export function addEventsAt(events: Event[], conversation: Conversation, remains: Remains, index: number): void {
  const { role, pieces } = outlineAt(conversation, index);
  if (role === "system" || remains.unquoted?.has(index) || isCommandOutput(conversation, index)) return;
  const calls = pairingOf(conversation).calls[index];
  let attachments = pieces.filter((piece) => isProse(piece) && piece.kind === "media");

  for (const [position, piece] of pieces.entries()) {
    const placed = placedAt(remains, piece, index, position);
    if (piece.kind === "call") {
      const result = resultOf(conversation, remains, index, position);
      if (!result || !remains.unquoted?.has(result.index))
        events.push({ ...placed, kind: "action", result, attachments: attachmentsOf(conversation, result) });
    }
    const hasWords = piece.kind === "text" ? /\S/.test(piece.text) : isProse(piece) && piece.text !== "";
    const standsForAttachments = piece === attachments[0] && !pieces.some(({ kind, text }) => kind === "text" && text);
    const isReminder = role !== "model" && REMINDER.test(piece.text) && !RULES.test(piece.text.slice(0, 1000));
    if (!(hasWords || standsForAttachments) || isReminder) continue;
    events.push({
      ...placed,
      kind: "speech",
      by: role === "model" ? "assistant" : "user",
      speaker: pieces[0]?.speaker,
      attachments: piece.kind === "media" && !standsForAttachments ? [piece] : attachments,
      isSkill: role === "tool" && calls?.some((call) => TOOLS.skill.test(call?.piece.name ?? "")) === true,
    });
    attachments = [];

    const wasRun = role === "model" && index + 1 < remains.length && isCommandOutput(conversation, index + 1);
    if (wasRun && shellCommand(piece.text) !== undefined && !remains.unquoted?.has(index + 1)) {
      const output = outlineAt(conversation, index + 1).pieces;
      const at = output.findIndex(({ kind }) => kind === "text");
      const result = placedAt(remains, output[at] as SizedPiece, index + 1, at);
      events.push({ ...placed, kind: "action", result, attachments: [] });
    }
  }
}

/** Oldest first. */
export function eventsOf(conversation: Conversation, remains: Remains): Event[] {
  const events: Event[] = [];
  for (let index = remains.start; index < remains.length; index++) addEventsAt(events, conversation, remains, index);
  return events;
}
