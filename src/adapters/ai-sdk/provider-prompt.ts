import { type JsonObject, objectsIn } from "../../base/json/object.ts";

function reachesProvider(part: JsonObject, role: unknown): boolean {
  if (part.type === "tool-approval-request") return false;
  if (part.type === "tool-approval-response") return part.providerExecuted === true;
  return part.type !== "text" || part.text !== "" || (role === "assistant" && part.providerOptions != null);
}

/**
 * Tools get the application's messages, but refs are made from the prompt that middleware gets. This repeats
 * the SDK's changes that move an entry or alter its parts.
 */
export function providerPrompt(messages: readonly unknown[]): JsonObject[] {
  const prompt: JsonObject[] = [];
  for (const message of objectsIn(messages)) {
    const { role, content } = message;
    const parts = objectsIn(content).filter((part) => reachesProvider(part, role));
    const last = prompt.at(-1);
    if (role === "tool" && last?.role === "tool") last.content = [...objectsIn(last.content), ...parts];
    else if (role !== "tool" || parts.length > 0)
      prompt.push({ ...message, content: typeof content === "string" ? content : parts });
  }
  return prompt;
}
