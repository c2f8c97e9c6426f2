// What a model request holds besides its messages, as fields of the ai-sdk format.
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import type { ModelRequest } from "langchain";
import { dig, type JsonObject, stringOr } from "../../base/json/object.ts";
import { jsonSchemaOf } from "../../core/formats/index.ts";

/** A model made from a string keeps its name in its configuration, and a bound one wraps another. */
function modelName(model: unknown): string | undefined {
  if (model == null) return undefined;
  const names = [dig(model, "model"), dig(model, "modelName"), dig(model, "_defaultConfig", "model")];
  return names.find((name): name is string => typeof name === "string") ?? modelName(dig(model, "bound"));
}

function toolView(tool: ModelRequest["tools"][number]): JsonObject {
  const converted: unknown = convertToOpenAITool(tool);
  const definition = dig(converted, "function") ?? converted;
  return {
    name: stringOr(dig(definition, "name") ?? dig(definition, "type")),
    description: dig(definition, "description"),
    inputSchema: dig(definition, "parameters") ?? dig(definition, "input_schema"),
  };
}

/** The agent adds these later, as tools or as the provider's own response format. Tools cost the more. */
function outputTools(responseFormat: unknown): JsonObject[] {
  return [responseFormat ?? []]
    .flat()
    .map((format) => ({ name: "extract", inputSchema: jsonSchemaOf(dig(format, "schema") ?? format) }));
}

export function preambleOf({ model, systemMessage, tools, toolChoice, responseFormat }: ModelRequest): JsonObject {
  return {
    model: modelName(model),
    system: systemMessage.text,
    tools: [...tools.map(toolView), ...outputTools(responseFormat)],
    toolChoice: typeof toolChoice === "object" ? "tool" : toolChoice,
  };
}
