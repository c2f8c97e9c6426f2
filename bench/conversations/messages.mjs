// The neutral form: AI SDK messages, with one result to a tool message so that each has one LangChain counterpart.
// A conversation opens with one system message and one user message, which is the task.
export const OPENING = 2;
export const AS_NEUTRAL = { format: "ai-sdk", model: "gpt-4o" };

export const textPart = (text) => ({ type: "text", text });
export const callPart = (toolCallId, toolName, input) => ({ type: "tool-call", toolCallId, toolName, input });

export const systemMessage = (content) => ({ role: "system", content });
export const userMessage = (text) => ({ role: "user", content: [textPart(text)] });
export const assistantMessage = (content) => ({ role: "assistant", content });
export const resultMessage = ({ toolCallId, toolName }, value) => ({
  role: "tool",
  content: [{ type: "tool-result", toolCallId, toolName, output: { type: "text", value } }],
});

export const partsOf = ({ content }) => (typeof content === "string" ? [textPart(content)] : content);

export function textOf(part) {
  if (part.type === "tool-call") return JSON.stringify(part.input);
  return part.type === "tool-result" ? part.output.value : part.text;
}
