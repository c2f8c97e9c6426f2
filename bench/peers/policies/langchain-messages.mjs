// The neutral form as LangChain's messages and back, and the neutral count of them.
import { AIMessage, HumanMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";
import { callPart, partsOf, resultMessage } from "../../conversations/messages.mjs";
import { messageTokens } from "../count.mjs";

const ROLES = { system: "system", human: "user", ai: "assistant" };

function toNative(message, index) {
  const id = `message_${index}`;
  const parts = partsOf(message);
  const content = parts.filter(({ type }) => type === "text");
  if (message.role === "system") return new SystemMessage({ id, content: message.content });
  if (message.role === "user") return new HumanMessage({ id, content });
  if (message.role === "tool") {
    const [{ toolCallId, toolName, output }] = parts;
    return new ToolMessage({ id, tool_call_id: toolCallId, name: toolName, content: output.value });
  }
  const tool_calls = parts
    .filter(({ type }) => type === "tool-call")
    .map(({ toolCallId, toolName, input }) => ({ id: toolCallId, name: toolName, args: input }));
  return new AIMessage({ id, content, tool_calls });
}

function toNeutral({ type, content, name, tool_call_id, tool_calls = [] }) {
  if (type === "tool") return resultMessage({ toolCallId: tool_call_id, toolName: name }, content);
  const calls = tool_calls.map((call) => callPart(call.id, call.name, call.args));
  return { role: ROLES[type], content: calls.length > 0 ? [...content, ...calls] : content };
}

export const langChainMessages = { toNative, toNeutral };

/**
 * `trimMessages` copies every message, so a WeakMap would never hit. The copies share their metadata, and a count
 * kept there is quicker to reach than one in a Map by id.
 */
export function tokenCounter(messages) {
  let tokens = 0;
  for (const message of messages) {
    const metadata = message.response_metadata;
    metadata.tokens ??= messageTokens(toNeutral(message));
    tokens += metadata.tokens;
  }
  return tokens;
}
