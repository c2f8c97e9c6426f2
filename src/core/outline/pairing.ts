// Which result answers which call. Logs reuse ids, so the answer depends on the order of the entries.
import type { Piece, Role } from "../formats/index.ts";
import { speaksIn } from "./outline.ts";

interface Read {
  role: Role;
  pieces: readonly Piece[];
}

export interface ToolCall {
  piece: Piece;
  /** The index of its entry. */
  index: number;
  /** The index at which the model's output that holds it starts. */
  step: number;
  /** The index of the entry that answered it, or after which an answer was no longer valid. */
  closedAt: number;
  /** Where its result stands: the index of the entry, and the piece's position in it. */
  result?: { index: number; position: number };
}

/** A hosted tool's call is at most this many entries before its result. */
const HOSTED_REACH = 32;

/** Whether an entry is a result that the provider made itself, in the middle of the model's output. */
function isHostedResult(entries: readonly Read[], index: number): boolean {
  const result = entries[index]?.pieces[0];
  if (result?.runBy !== "either") return result?.runBy === "provider";
  const isItsCall = ({ kind, id, runBy }: Piece): boolean =>
    kind === "call" && id === result.id && runBy === "provider";
  return entries.slice(Math.max(0, index - HOSTED_REACH), index).some(({ pieces }) => pieces.some(isItsCall));
}

/**
 * Whether an item of state is a compaction that the provider made as it answered, and so replaces all before it. One that
 * the caller asked for comes after the user's messages alone, which the provider retains and reads.
 */
export function isCompactionInOutput(entries: readonly Read[], index: number): boolean {
  if (entries[index]?.role !== "system" || !entries[index].pieces[0]?.restarts) return false;
  const firstOutput = entries.findIndex(({ role }) => role === "model");
  return firstOutput >= 0 && firstOutput < index;
}

/** Whether the model was called with the first `length` entries: a run of its output starts there. */
export function isCallPoint(entries: readonly Read[], length: number): boolean {
  if (entries[length]?.role !== "model" && !isCompactionInOutput(entries, length)) return false;
  for (let index = length - 1; index >= 0; index--) {
    const { role, pieces } = entries[index] as Read;
    if (role === "tool" && isHostedResult(entries, index)) continue;
    if (role !== "system") return role !== "model";
    if (isCompactionInOutput(entries, index)) return false;
    // Items that only carry state also turn up inside a model's output, and the system prompt alone is no call.
    if (pieces.some((piece) => piece.kind === "text"))
      return entries.some((entry, i) => i < index && entry.role !== "system");
  }
  return false;
}

const isNamedOnly = (piece: Piece): boolean => piece.id === piece.name;

/** A result that names no tool, and has no id that the call's could differ from. */
const followsInOrder = (result: Piece, call: Piece): boolean =>
  result.pairsByOrder === true && result.name === undefined && (result.id === undefined || isNamedOnly(call));

/** The first match in the latest step, or else the latest match. Ids are optional in Gemini and Ollama, on either side. */
function answeredBy(result: Piece, open: readonly ToolCall[]): ToolCall | undefined {
  const latestStep = open.at(-1)?.step;
  for (const call of open) if (call.piece.id === result.id && call.step === latestStep) return call;
  return (
    open.findLast(({ piece }) => piece.id === result.id) ??
    open.find(({ piece }) => piece.name === result.name && (isNamedOnly(piece) || isNamedOnly(result))) ??
    open.find(({ piece, step }) => step === latestStep && followsInOrder(result, piece))
  );
}

/** The pairs of one conversation. It only looks back, so it can be extended when the conversation grows. */
export class Pairing {
  /** By an entry's index and a piece's position: the call that the piece makes or answers. */
  readonly calls: (readonly (ToolCall | undefined)[])[] = [];
  /** The calls that were not answered in time, oldest first. */
  readonly expired: ToolCall[] = [];
  /** The indexes of the entries with a result that no open call waited for. */
  readonly orphans: number[] = [];
  readonly #expiredById = new Map<string | undefined, ToolCall>();
  #open: ToolCall[] = [];
  #step = 0;

  /** Reads the entries that it has not seen yet. */
  extend(entries: readonly Read[]): this {
    for (let index = this.calls.length; index < entries.length; index++) {
      const entry = entries[index] as Read;
      // A result may come one step late, but not after the user has spoken.
      if (isCallPoint(entries, index)) {
        if (this.#open.length > 0) this.#expireBefore(this.#step, index);
        this.#step = index;
      }
      const calls = new Array<ToolCall | undefined>(entry.pieces.length);
      for (let position = 0; position < calls.length; position++)
        calls[position] = this.#pair(entry.pieces[position] as Piece, index, position);
      this.calls.push(calls);
      if (this.#open.length > 0 && speaksIn(entry)) this.#expireBefore(index, index);
    }
    return this;
  }

  #pair(piece: Piece, index: number, position: number): ToolCall | undefined {
    if (piece.kind === "call") {
      this.#open.push({ piece, index, step: this.#step, closedAt: Number.POSITIVE_INFINITY });
      return this.#open.at(-1);
    }
    if (piece.kind !== "result") return undefined;
    const inTime = answeredBy(piece, this.#open);
    if (!inTime) this.orphans.push(index);
    else if (!piece.staysOpen) {
      inTime.closedAt = index;
      if (inTime === this.#open.at(-1)) this.#open.pop();
      else this.#open.splice(this.#open.indexOf(inTime), 1);
    }
    const call = inTime ?? this.#expiredById.get(piece.id);
    if (call) call.result = { index, position };
    return call;
  }

  #expireBefore(step: number, index: number): void {
    const mayWait = (call: ToolCall): boolean => call.step >= step || Boolean(call.piece.staysOpen || call.result);
    for (const call of this.#open) {
      if (mayWait(call)) continue;
      call.closedAt = index;
      this.expired.push(call);
      this.#expiredById.set(call.piece.id, call);
    }
    this.#open = this.#open.filter(mayWait);
  }
}
