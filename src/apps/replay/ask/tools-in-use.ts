// Logs of agents and stored sessions lack the tools' definitions, and a model that is offered none can only talk.
import { isObject, parseJson } from "../../../base/json/object.ts";
import type { RecallSchema } from "../../../core/formats/index.ts";
import type { Conversation } from "../../../core/outline/conversation.ts";

const DESCRIPTION = "One of your tools. Its arguments are as in its earlier calls.";

function schemaOf(value: unknown): object {
  if (Array.isArray(value)) return { type: "array", items: schemaOf(value[0]) };
  return { type: value == null ? "string" : typeof value };
}

/** Where the request defines no tools, one for each that the conversation calls, with every argument that it was given. */
export function toolsInUse({ envelope, outlines, wire }: Conversation): unknown[] {
  if (envelope.preamble.tools.length > 0) return [];
  const tools = new Map<string, Map<string, object>>();
  for (const { kind, name, text, staysOpen } of outlines.flatMap(({ pieces }) => pieces)) {
    if (kind !== "call" || !name || staysOpen) continue;
    const input = parseJson(text);
    const properties = tools.get(name) ?? new Map<string, object>();
    for (const [key, value] of Object.entries(isObject(input) ? input : { input: text }))
      if (!properties.has(key)) properties.set(key, schemaOf(value));
    tools.set(name, properties);
  }
  // A format writes any tool as it writes the recall tool.
  return Array.from(tools, ([name, properties]) => {
    const schema = { type: "object", properties: Object.fromEntries(properties) };
    return wire.recallTool({ name, description: DESCRIPTION }, schema as RecallSchema);
  });
}
