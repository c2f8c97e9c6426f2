// A crash between a call and its result leaves a history that every provider refuses.

import type { JsonObject } from "../../../base/json/object.ts";
import type { Piece } from "../../../core/formats/piece.ts";
import { type Conversation, entryAt, outlineAt } from "../../../core/outline/conversation.ts";
import { findCall } from "../../../core/planner/arrive.ts";

const INTERRUPTED = "This call was interrupted, outcome unknown. Check whether it took effect before you repeat it.";

interface Open {
  id: string | undefined;
  name: string | undefined;
  round: 0;
  piece: Piece;
  index: number;
}

export interface Closed {
  entries: JsonObject[];
  /** Where each of the original entries now stands. */
  places: number[];
  /** The index of the first entry with an unanswered call. */
  first: number;
}

/** A result that comes late still shows that its call was not interrupted. */
function answerLate(steps: Map<number, Open[]>, result: Piece): void {
  const [end, calls] = [...steps].findLast(([, step]) => findCall(step, result) >= 0) ?? [];
  calls?.splice(findCall(calls, result), 1);
  if (end !== undefined && calls?.length === 0) steps.delete(end);
}

/** The unanswered calls of each step that has any, by the index of the step's last entry. */
function unanswered({ outlines, wire }: Conversation, from: number): Map<number, Open[]> {
  const steps = new Map<number, Open[]>();
  let open: Open[] = [];
  let last = from;
  for (let index = from; index < outlines.length; index++) {
    const { role, pieces } = outlines[index] as Conversation["outlines"][number];
    if (role === "system") continue;
    const isParallelCall = wire.splitsCalls && outlines[last]?.role === "model" && pieces[0]?.kind === "call";
    if (open.length > 0 && role !== "tool" && !isParallelCall) {
      steps.set(last, open);
      open = [];
    }
    last = index;
    for (const piece of pieces) {
      if (piece.kind === "call" && !piece.staysOpen)
        open.push({ id: piece.id, name: piece.name, round: 0, piece, index });
      if (piece.kind !== "result") continue;
      const found = findCall(open, piece);
      if (found >= 0) open.splice(found, 1);
      else answerLate(steps, piece);
    }
  }
  return open.length > 0 ? steps.set(last, open) : steps;
}

function withAnswers(conversation: Conversation, index: number, answers: JsonObject[]): JsonObject[] {
  const [{ wire }, entry, { role, speaks }] = [
    conversation,
    entryAt(conversation, index),
    outlineAt(conversation, index),
  ];
  if (answers.length === 0 || !wire.batchesResults) return [entry, ...answers];
  const batch = answers.reduce(wire.join);
  if (role !== "tool") return [entry, batch];
  // Results come before the user's words.
  return [speaks ? wire.join(batch, entry) : wire.join(entry, batch)];
}

/** The entries with an error result for every call from `from` on that has none, or nothing if there is no such call. */
export function closeInterruptedCalls(conversation: Conversation, from: number): Closed | undefined {
  const { wire } = conversation;
  const steps = unanswered(conversation, from);
  if (steps.size === 0) return undefined;
  const closed: Closed = { entries: [], places: [], first: -1 };
  for (let index = 0; index < conversation.entries.length; index++) {
    const calls = steps.get(index) ?? [];
    const answers = calls
      .map((call) => wire.fail(call.piece, entryAt(conversation, call.index), INTERRUPTED))
      .filter((answer) => answer !== undefined);
    if (answers.length > 0 && closed.first < 0) closed.first = calls[0]?.index ?? index;
    closed.places.push(closed.entries.length);
    closed.entries.push(...withAnswers(conversation, index, answers));
  }
  return closed.first < 0 ? undefined : closed;
}
