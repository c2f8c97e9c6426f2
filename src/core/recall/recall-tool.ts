import type { Format } from "../formats/wire.ts";
import { wireOf } from "../formats/wires.ts";
import { RECALL_TOOL_NAME } from "../outline/marks.ts";

const DESCRIPTION =
  "Reads parts of this conversation that were shortened or left out. Give the ref from a [holdall: …] note to get that text exactly, or a query to search all of it.";

// A type alias, unlike an interface, fits the SDKs' `Record<string, unknown>`.
export type RecallSchema = {
  type: "object";
  properties: Record<"ref" | "offset" | "query", { type: "string" | "integer"; description: string }>;
};

interface Named {
  name: string;
  description: string;
}

/** The recall tool's definition in each format. */
export interface RecallTools {
  "openai-chat": { type: "function"; function: Named & { parameters: RecallSchema } };
  "openai-responses": Named & { type: "function"; parameters: RecallSchema; strict: false };
  anthropic: Named & { input_schema: RecallSchema };
  gemini: { functionDeclarations: (Named & { parametersJsonSchema: RecallSchema })[] };
  /** As providers take it. An application wraps `inputSchema` in the SDK's `jsonSchema`. */
  "ai-sdk": Named & { type: "function"; inputSchema: RecallSchema };
}

/** An element for the request's `tools`. Answer its calls by passing their arguments to `recall`. */
export function recallTool<F extends Format>(format: F): RecallTools[F] {
  wireOf(format);
  const named = { name: RECALL_TOOL_NAME, description: DESCRIPTION };
  const schema: RecallSchema = {
    type: "object",
    properties: {
      ref: { type: "string", description: "A ref, such as e12-abc." },
      offset: { type: "integer", description: "With ref: the `next` of the page before." },
      query: { type: "string", description: "Words to search for, when there is no ref." },
    },
  };
  const tools: RecallTools = {
    "openai-chat": { type: "function", function: { ...named, parameters: schema } },
    "openai-responses": { type: "function", ...named, parameters: schema, strict: false },
    anthropic: { ...named, input_schema: schema },
    gemini: { functionDeclarations: [{ ...named, parametersJsonSchema: schema }] },
    "ai-sdk": { type: "function", ...named, inputSchema: schema },
  };
  return tools[format];
}
