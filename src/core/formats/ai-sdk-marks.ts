// What the AI SDK's providers, and LangChain's blocks, say in their own fields about how an entry is read.
import { dig, type JsonObject, objectsIn, stringOr } from "../../base/json/object.ts";
import { toolNamesIn } from "./opaque-content.ts";
import type { Piece } from "./piece.ts";

type Marks = Partial<Piece>;

/** A provider's own compaction is sent as it came, and that provider reads nothing before it. */
export function compactionMarks(part: JsonObject): Marks | undefined {
  const block = part.type === "opaque" && dig(part.value, "type") === "compaction" ? part.value : undefined;
  const summary =
    dig(part, "providerOptions", "anthropic", "type") === "compaction" ? part.text : dig(block, "content");
  if (summary) return { locked: true, restarts: true, onlyFor: "anthropic" };
  if (part.kind === "openai.compaction" || dig(block, "encrypted_content"))
    return { restarts: true, onlyFor: "openai" };
  return undefined;
}

export function systemMarks(message: JsonObject): Marks | undefined {
  const options = message.role === "system" ? dig(message, "providerOptions", "anthropic") : undefined;
  const changes = objectsIn(dig(options, "toolChanges"));
  if (changes.length > 0 || dig(options, "effort")) {
    const added = changes.filter(({ type }) => type === "tool_addition");
    return { setsState: true, loads: added.map(({ toolName }) => stringOr(toolName)) };
  }
  return dig(options, "clearAt") === "next_user_message" ? { clears: true, onlyFor: "anthropic" } : undefined;
}

/** The result of a tool search that the application ran is sent to OpenAI as definitions, so it cannot become text. */
export function searchMarks(toolName: string, value: unknown): Marks | undefined {
  const tools = objectsIn(dig(value, "tools"));
  const isSearch = /tool.?search/i.test(toolName) || tools.some((tool) => tool.defer_loading ?? tool.deferLoading);
  return isSearch && tools.length > 0 ? { locked: true, loads: toolNamesIn(tools) } : undefined;
}
