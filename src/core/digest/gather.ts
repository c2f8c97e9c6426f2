import { type Conversation, outlineAt, refAt } from "../outline/conversation.ts";
import { isProse, type SizedPiece } from "../outline/outline.ts";
import { findCall } from "../planner/arrive.ts";
import type { Plan, Slot } from "../planner/plan.ts";

/** A piece that the model can no longer see in full. */
export interface Hidden {
  index: number;
  piece: SizedPiece;
  /** `user` is the user role, which some agents also use for command output. */
  by: "user" | "model" | "tool";
  /** Nothing of it is sent, not even a stub. */
  dropped: boolean;
  /** For a result, its call. */
  call?: SizedPiece | undefined;
  /** For a call, its result. */
  result?: SizedPiece | undefined;
  resultIndex?: number | undefined;
}

export interface Gathered {
  /** Oldest first. */
  hidden: Hidden[];
  /** The pieces that are still sent whole, and the texts that stand in for others. */
  visible: (SizedPiece | string)[];
  /** The index of the newest user message. */
  task: number;
  /** The length of the history. */
  length: number;
  refOf(index: number): string;
}

/** Sorts the history as it stood at a cut into what is still sent and what is not. Reasoning is neither. */
export function gather(plan: Plan, conversation: Conversation, length: number): Gathered {
  const slots = new Map<number, Slot>(
    plan.rounds.flatMap((round) => round.slots.map((slot) => [slot.index, slot] as const)),
  );
  const gathered: Gathered = {
    hidden: [],
    visible: [],
    task: -1,
    length,
    refOf: (index) => refAt(conversation, index),
  };
  let calls: { id: string | undefined; name: string | undefined; round: number; item: Hidden }[] = [];

  for (let index = 0; index < length; index++) {
    if (index >= conversation.lead && index < plan.start) continue;
    const { role, speaks, pieces } = outlineAt(conversation, index);
    const slot = slots.get(index);
    if (speaks) gathered.task = index;
    if (role === "model" && conversation.outlines[index - 1]?.role !== "model")
      calls = calls.filter(({ item }) => item.piece.staysOpen);
    pieces.forEach((piece, position) => {
      if (piece.kind === "reasoning" || piece.kind === "opaque") return;
      const sent = slot || role === "system" ? slot?.edits?.[position]?.to : null;
      const by = piece.kind === "result" || piece.inResult ? "tool" : speaks && isProse(piece) ? "user" : "model";
      const item: Hidden = { index, piece, by, dropped: sent === null };
      if (piece.kind === "call") calls.push({ id: piece.id, name: piece.name, round: 0, item });
      const found = piece.kind === "result" ? findCall(calls, piece) : -1;
      const call = found < 0 ? undefined : calls.splice(found, 1)[0]?.item;
      if (call) [item.call, call.result, call.resultIndex] = [call.piece, piece, index];
      if (sent !== null) gathered.visible.push(sent ?? piece);
      if (sent !== undefined) gathered.hidden.push(item);
    });
  }
  return gathered;
}
