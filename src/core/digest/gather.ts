import type { Edit, Piece } from "../formats/index.ts";
import { type Conversation, outlineAt, pairingOf, refAt } from "../outline/conversation.ts";
import { isProse, type SizedPiece } from "../outline/outline.ts";

/** A piece that the model can no longer see in full. */
export interface Hidden {
  index: number;
  piece: SizedPiece;
  /** `user` is the user role, which some agents also use for command output. */
  by: "user" | "model" | "tool";
  /** Nothing of it is sent, not even a stub. */
  dropped: boolean;
  /** For a result, its call. */
  call?: Piece | undefined;
  /** For a call, its result. */
  result?: Piece | undefined;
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

/** What a cut left of the entries from `start` up to `length`. */
export interface Remains {
  start: number;
  length: number;
  /** The edits of each entry that is still sent, by its index. */
  edits: ReadonlyMap<number, Readonly<Record<number, { to: Edit }>>>;
  unquoted: ReadonlySet<number> | undefined;
}

/** Sorts the history as it stood at a cut into what is still sent and what is not. Reasoning is neither. */
export function gather(conversation: Conversation, { start, length, edits, unquoted }: Remains): Gathered {
  const gathered: Gathered = {
    hidden: [],
    visible: [],
    task: -1,
    length,
    refOf: (index) => refAt(conversation, index),
  };
  const { calls } = pairingOf(conversation);

  for (let index = 0; index < length; index++) {
    if (index >= conversation.lead && index < start) continue;
    const { role, speaks, pieces } = outlineAt(conversation, index);
    if (speaks) gathered.task = index;
    pieces.forEach((piece, position) => {
      if (piece.kind === "reasoning" || piece.kind === "opaque") return;
      const sent = edits.has(index) || role === "system" ? edits.get(index)?.[position]?.to : null;
      const by = piece.kind === "result" || piece.inResult ? "tool" : speaks && isProse(piece) ? "user" : "model";
      const call = calls[index]?.[position];
      const result = piece.kind === "call" && call?.result && call.result.index < length ? call.result : undefined;
      const pair =
        piece.kind === "result" ? { call: call?.piece } : { result: result?.piece, resultIndex: result?.index };
      if (sent !== null) gathered.visible.push(sent ?? piece);
      if (sent !== undefined && !unquoted?.has(index))
        gathered.hidden.push({ index, piece, by, dropped: sent === null, ...pair });
    });
  }
  return gathered;
}
