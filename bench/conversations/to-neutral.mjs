// Any format as the neutral form. Reasoning and media are left out, since the peers have no common way to count them.
import { isObject, parseJson } from "../../dist/base/json/object.js";
import { readConversation } from "../../dist/core/outline/conversation.js";
import { assistantMessage, callPart, resultMessage, systemMessage, textPart, userMessage } from "./messages.mjs";

function inputOf(text) {
  const parsed = parseJson(text);
  return isObject(parsed) ? parsed : { input: text };
}

/** Tool definitions become system text. Returns nothing if the user never speaks. */
export function toNeutral({ request, format, model }) {
  const { outlines, envelope } = readConversation(request, { format, model });
  const system = [...envelope.preamble.system, ...envelope.preamble.tools.map((tool) => JSON.stringify(tool))];
  const messages = [];
  let open = [];
  let calls = 0;
  const add = (message) => {
    const last = messages.at(-1);
    if (last?.role === message.role) last.content.push(...message.content);
    else messages.push(message);
  };

  for (const { role, pieces } of outlines) {
    for (const { kind, text, id, name } of pieces) {
      if (messages.length === 0 && role !== "user") {
        if (kind === "text") system.push(text);
      } else if (kind === "text" && text.trim()) {
        add(role === "model" ? assistantMessage([textPart(text)]) : userMessage(text));
      } else if (kind === "call") {
        if (messages.at(-1)?.role !== "assistant") open = [];
        // Logs reuse ids or have none, and the peers pair calls with results by id.
        const part = callPart(`call_${calls++}`, name, inputOf(text));
        open.push({ id, name, part });
        add(assistantMessage([part]));
      } else if (kind === "result") {
        const at = open.findIndex((call) => (id && call.id ? call.id === id : call.name === name));
        const last = messages.at(-1);
        if (at >= 0) messages.push(resultMessage(open.splice(at, 1)[0].part, text));
        // A result in several blocks.
        else if (last?.role === "tool") last.content[0].output.value += `\n${text}`;
        else add(userMessage(text));
      }
    }
  }
  if (messages.length === 0) return undefined;
  return JSON.parse(JSON.stringify([systemMessage(system.join("\n\n") || "You are an agent."), ...messages]));
}
