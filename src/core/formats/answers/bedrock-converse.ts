import { parseExact } from "../../../base/json/exact.ts";
import { dig, isObject, type JsonObject, objectsIn, parseJson, stringOr } from "../../../base/json/object.ts";
import type { Answers } from "./answers.ts";

const FINISHED = new Set<unknown>(["end_turn", "tool_use", "stop_sequence"]);
const LIMITS = new Set<unknown>(["max_tokens", "model_context_window_exceeded"]);

function entriesOf(blocks: JsonObject[], stopReason: unknown): JsonObject[] {
  if (!FINISHED.has(stopReason) && !LIMITS.has(stopReason)) return [];
  const brokeOff = LIMITS.has(stopReason) && blocks.at(-1)?.toolUse;
  // Bedrock refuses blank text in a request, although models write it.
  const content = (brokeOff ? blocks.slice(0, -1) : blocks).filter(({ text }) => stringOr(text, "absent").trim());
  return content.every((block) => block.reasoningContent) ? [] : [{ role: "assistant", content }];
}

/** One block as a stream sends it: an opening, which only some kinds have, and then its pieces. */
interface Arrived {
  start: JsonObject;
  deltas: JsonObject[];
}

function finished({ start, deltas }: Arrived): JsonObject {
  const joined = (...path: string[]): string => deltas.map((delta) => stringOr(dig(delta, ...path))).join("");
  if (isObject(start.toolUse)) {
    const input = joined("toolUse", "input");
    return { toolUse: { ...start.toolUse, input: parseJson(input) === undefined ? {} : parseExact(input) } };
  }
  if (isObject(start.toolResult))
    return { toolResult: { ...start.toolResult, content: deltas.flatMap((delta) => objectsIn(delta.toolResult)) } };
  const redacted = deltas.find((delta) => dig(delta, "reasoningContent", "redactedContent"));
  if (redacted) return redacted;
  if (deltas.some((delta) => delta.reasoningContent)) {
    const signature = joined("reasoningContent", "signature");
    const reasoningText = { text: joined("reasoningContent", "text"), ...(signature && { signature }) };
    return { reasoningContent: { reasoningText } };
  }
  const text = joined("text");
  const citations = deltas.flatMap(({ citation }) => citation ?? []);
  return citations.length > 0 ? { citationsContent: { content: [{ text }], citations } } : { text };
}

export const converseAnswers: Answers = {
  inReply: (reply) => entriesOf(objectsIn(dig(reply, "output", "message", "content")), reply.stopReason),
  inStream() {
    const blocks = new Map<unknown, Arrived>();
    // An event's type is in its frame's headers, but its fields tell as much.
    return ({ contentBlockIndex, start, delta, stopReason }) => {
      if (stopReason) return entriesOf([...blocks.values()].map(finished), stopReason);
      if (isObject(start)) blocks.set(contentBlockIndex, { start, deltas: [] });
      if (!isObject(delta)) return undefined;
      const block = blocks.get(contentBlockIndex) ?? { start: {}, deltas: [] };
      block.deltas.push(delta);
      blocks.set(contentBlockIndex, block);
      return undefined;
    };
  },
};
