// A saved conversation as a series of model calls, each with the values that the model went on to use.
import { HoldallError } from "../../base/errors.ts";
import { forEachLeaf } from "../../base/json/leaves.ts";
import { parseJson } from "../../base/json/object.ts";
import { counted } from "../../base/text/grouped.ts";
import { shellCommand } from "../../core/digest/invocation.ts";
import { type Conversation, type CountOptions, readConversation } from "../../core/outline/conversation.ts";
import type { SizedPiece } from "../../core/outline/outline.ts";
import { isCallPoint } from "../../core/outline/pairing.ts";
import type { Slot } from "../../core/planner/index.ts";
import { type ValueFinder, valueFinder, valuesIn } from "./values.ts";

export interface RecordedCall {
  /** The length of the history that the model was called with. */
  length: number;
  /** The values that its action took from that history, and that the system prompt, tools and pins lack. */
  needs: string[];
}

export interface Recording {
  conversation: Conversation;
  pins: readonly string[];
  calls: RecordedCall[];
  /** Finds the values that any action used. */
  find: ValueFinder;
  /** Those that each entry holds. */
  mentions: string[][];
}

function callLengths(conversation: Conversation): number[] {
  const { outlines } = conversation;
  const lengths = [...outlines.keys()].filter((index) => isCallPoint(conversation.outlines, index));
  const lastRole = outlines.findLast(({ role }) => role !== "system")?.role;
  return lastRole && lastRole !== "model" ? [...lengths, outlines.length] : lengths;
}

function actionText({ kind, text, json }: SizedPiece): string {
  if (kind === "text") return shellCommand(text) ?? "";
  if (kind !== "call") return "";
  const leaves: string[] = [];
  // The names of arguments come from the tool's schema, which logs often lack.
  forEachLeaf((json ? parseJson(text) : undefined) ?? text, (leaf) => leaves.push(String(leaf)));
  return leaves.join("\n");
}

/** What the model did after each call: its tool arguments or shell block, or in a chat that has neither, its answer. */
function actionsAfter({ outlines }: Conversation, lengths: readonly number[]): string[] {
  const outputs = lengths.map((length, n) =>
    outlines.slice(length, lengths[n + 1]).flatMap(({ role, pieces }) => (role === "model" ? pieces : [])),
  );
  const actions = outputs.map((pieces) => pieces.map(actionText).join("\n"));
  if (actions.some((action) => action.trim())) return actions;
  return outputs.map((pieces) => pieces.map(({ kind, text }) => (kind === "text" ? text : "")).join("\n"));
}

/** The values in an entry's pieces after any edits. Providers hide old reasoning from the model, so it shows none. */
export function mentionsIn(pieces: readonly SizedPiece[], find: ValueFinder, edits?: Slot["edits"]): string[] {
  return pieces.flatMap(({ kind, text }, i) => {
    const edit = edits?.[i];
    return kind === "reasoning" ? [] : find(edit ? (edit.to ?? "") : text);
  });
}

export function readRecording(request: object, options: CountOptions, pins: readonly string[] = []): Recording {
  const conversation = readConversation(request, options);
  const lengths = callLengths(conversation);
  if (lengths.length === 0)
    throw new HoldallError("INVALID_REQUEST", "There is no user message, and so no model call to replay.");
  const used = actionsAfter(conversation, lengths).map((action) => [...new Set(valuesIn(action))]);
  const find = valueFinder(used.flat());
  const mentions = conversation.outlines.map(({ pieces }) => mentionsIn(pieces, find));

  const firstSeen = new Map<string, number>();
  for (const [index, values] of mentions.entries())
    for (const value of values) if (!firstSeen.has(value)) firstSeen.set(value, index);
  const policy = find(JSON.stringify([conversation.envelope.preamble, pins]));
  for (const value of [policy, mentions.slice(0, conversation.lead).flat()].flat()) firstSeen.delete(value);

  const calls = lengths.map((length, n) => ({
    length,
    needs: (used[n] ?? []).filter((value) => (firstSeen.get(value) ?? length) < length),
  }));
  return { conversation, pins, calls, find, mentions };
}

export function about({ conversation: { entries, model }, calls }: Recording): string {
  return `${counted(entries.length, "entry", "entries")}, ${counted(calls.length, "call")}, ${model ?? "no model named"}`;
}
