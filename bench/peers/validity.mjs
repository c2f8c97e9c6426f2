// The rules that providers enforce on a list of messages, written without the product's code.
import { partsOf } from "../conversations/messages.mjs";

export function isValid(messages) {
  if (messages.find(({ role }) => role !== "system")?.role !== "user") return false;
  const unanswered = new Set();
  for (const message of messages) {
    if (message.content.length === 0 || (message.role !== "tool" && unanswered.size > 0)) return false;
    for (const { type, toolCallId, text } of partsOf(message)) {
      if (type === "text" && !text) return false;
      if (type === "tool-call") unanswered.add(toolCallId);
      if (type === "tool-result" && !unanswered.delete(toolCallId)) return false;
    }
  }
  return unanswered.size === 0 && messages.at(-1).role !== "assistant";
}
