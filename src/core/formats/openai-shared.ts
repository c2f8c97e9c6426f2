import { isObject, type JsonObject, stringOr } from "../../base/json/object.ts";
import type { ToolDefinition } from "../tokens/tool-cost.ts";
import { type Endpoint, errorType } from "./endpoint.ts";

export const OPENAI_ERRORS: Pick<Endpoint, "errorBody" | "overflowOpening"> = {
  errorBody: (status, message, code) => ({
    error: { message, type: errorType(status), param: null, code: code ?? null },
  }),
  overflowOpening: "Your input exceeds the context window of this model",
};

/** Reads a tool of either OpenAI format: Chat nests the definition under its type, Responses does not. */
export function openAiTool(tool: JsonObject): ToolDefinition {
  const type = stringOr(tool.type, "function");
  const nested = tool[type];
  const definition = isObject(nested) ? nested : tool;
  const name = stringOr(definition.name, type);
  const description = stringOr(definition.description);
  if (type === "function") return { name, description, schema: definition.parameters };
  // Custom tools and namespaces are spelled out in the request; hosted tools bring a prompt that is not.
  return { name, description: JSON.stringify(definition), hidden: type !== "custom" && type !== "namespace" };
}
