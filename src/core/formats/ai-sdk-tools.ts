import { dig, isObject, type JsonObject, stringOr } from "../../base/json/object.ts";
import type { Deferral, ToolDefinition } from "../tokens/tool-cost.ts";
import { optionalObjects, requireObject } from "./content.ts";

/** The JSON Schema behind what applications pass as a schema, or undefined where it cannot be had at once. */
export function jsonSchemaOf(schema: unknown): unknown {
  try {
    const standard = schema == null ? undefined : (schema as JsonObject)["~standard"];
    if (standard === undefined && typeof schema === "function") return jsonSchemaOf(schema());
    const convert = dig(standard, "jsonSchema", "input");
    if (typeof convert === "function") return convert({ target: "draft-07" });
    if (standard !== undefined || !isObject(schema)) return undefined;
    const plain = schema.jsonSchema ?? schema;
    return plain instanceof Promise ? undefined : plain;
  } catch {
    // A schema with no JSON form is the SDK's to refuse. Here it only gets the high estimate.
    return undefined;
  }
}

/** OpenAI lists a namespace in place of its tools. */
function deferralOf(name: string, tool: JsonObject): Deferral | undefined {
  const isDeferredBy = (provider: string): boolean => dig(tool, "providerOptions", provider, "deferLoading") === true;
  const anthropic = isDeferredBy("anthropic");
  if (!isDeferredBy("openai")) return anthropic ? { anthropic } : undefined;
  const listed = dig(tool, "providerOptions", "openai", "namespace") ?? { name, description: tool.description };
  return { anthropic, openai: `${stringOr(dig(listed, "name"))}\n${stringOr(dig(listed, "description"))}` };
}

function readTool(name: string, tool: JsonObject): ToolDefinition {
  const schema = jsonSchemaOf(tool.inputSchema);
  const hidden = schema === undefined || stringOr(tool.type).startsWith("provider");
  return { name, description: stringOr(tool.description), schema, hidden, deferred: deferralOf(name, tool) };
}

/** Applications give tools by name; providers get a list. */
export function aiSdkTools(tools: unknown): ToolDefinition[] {
  if (!isObject(tools)) return optionalObjects(tools, "tools").map((tool) => readTool(stringOr(tool.name), tool));
  return Object.entries(tools).map(([name, tool]) => readTool(name, requireObject(tool, `tools.${name}`)));
}
