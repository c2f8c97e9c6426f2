// Only the command line infers a format: it sees a whole file once, so its guess cannot change as a chat grows.
import { HoldallError } from "../../../base/errors.ts";
import { dig, isObject, type JsonObject, objectsIn, stringOr } from "../../../base/json/object.ts";
import type { Format } from "../../../core/formats/wire.ts";
import { FORMATS } from "../../../core/formats/wires.ts";

const PART_TYPES: [RegExp, Format][] = [
  [/tool_use$|tool_result$|thinking$|^document$|^search_result$/, "anthropic"],
  [/^tool-|^reasoning/, "ai-sdk"],
  [/^(input|output)_(text|image|file)$/, "openai-responses"],
  [/^image_url$/, "openai-chat"],
];

function formatOfPart(part: JsonObject): Format | undefined {
  if (part.type === "image") return part.source ? "anthropic" : "ai-sdk";
  if (part.type === "file") return part.file ? "openai-chat" : "ai-sdk";
  if (part.providerOptions) return "ai-sdk";
  return PART_TYPES.find(([pattern]) => pattern.test(stringOr(part.type)))?.[1];
}

function formatsOfEntry(entry: JsonObject): (Format | undefined)[] {
  if (entry.content === undefined && entry.parts) return [objectsIn(entry.parts)[0]?.type ? "ai-sdk" : "gemini"];
  if (entry.tool_calls || entry.tool_call_id || entry.function_call) return ["openai-chat"];
  if (entry.role === undefined && entry.type) return ["openai-responses"];
  return objectsIn(entry.content).map(formatOfPart);
}

function formatOfTool(tool: JsonObject): Format | undefined {
  if (tool.input_schema) return "anthropic";
  return tool.function ? "openai-chat" : tool.inputSchema ? "ai-sdk" : undefined;
}

/** For messages of plain text, which several formats write alike. */
function formatOfPlainChat(body: JsonObject, entries: JsonObject[], modelFlag: string | undefined): Format | undefined {
  const model = modelFlag ?? stringOr(body.model);
  if (entries[0]?.role === "system" || entries[0]?.role === "developer") return "openai-chat";
  if (body.system != null || model.startsWith("claude")) return "anthropic";
  return model || dig(body, "response_format") ? "openai-chat" : undefined;
}

export function inferFormat(request: object, model: string | undefined): Format {
  const body = isObject(request) ? request : { messages: request };
  if (body.messages === undefined) {
    if (body.contents !== undefined) return "gemini";
    return body.input === undefined && !isObject(body.prompt) ? "ai-sdk" : "openai-responses";
  }
  const entries = objectsIn(body.messages);
  const signs = [...entries.flatMap(formatsOfEntry), ...objectsIn(body.tools).map(formatOfTool)];
  const found = [...new Set(signs.filter((format) => format !== undefined))];
  const format = found.length > 1 ? undefined : (found[0] ?? formatOfPlainChat(body, entries, model));
  if (format) return format;
  const problem =
    found.length > 1 ? `This mixes the formats ${found.join(" and ")}` : "These messages fit more than one format";
  throw new HoldallError("INVALID_OPTIONS", `${problem}. Add --format with one of ${FORMATS.join(", ")}.`);
}
