import { isObject, type JsonObject, objectsIn } from "../../../base/json/object.ts";
import { type Asking, omit } from "./asking.ts";

const CLIENT_ONLY = ["httpOptions", "abortSignal", "automaticFunctionCalling"];
const SEVERAL_ANSWERS = ["candidateCount", "candidate_count"];

function asContent(instruction: unknown): unknown {
  if (instruction === undefined || (isObject(instruction) && instruction.parts)) return instruction;
  return { parts: [instruction].flat().map((part) => (typeof part === "string" ? { text: part } : part)) };
}

/** The SDK takes in one `config` what the REST API spreads over several fields. */
function asRest({ config, ...request }: JsonObject): JsonObject {
  if (!isObject(config)) return request;
  const { systemInstruction, tools, toolConfig, safetySettings, labels, ...generation } = config;
  const generationConfig = omit(generation, CLIENT_ONLY);
  const fields = { tools, toolConfig, safetySettings, labels, generationConfig };
  return { ...request, ...fields, systemInstruction: asContent(systemInstruction) };
}

/** One element of `tools` may hold a search beside the functions. */
function functionsIn(tool: JsonObject): JsonObject[] {
  const functionDeclarations = tool.functionDeclarations ?? tool.function_declarations;
  return functionDeclarations ? [{ functionDeclarations }] : [];
}

export const geminiAsking: Asking = {
  path: (model) => `/v1beta/models/${encodeURIComponent(model.replace(/^models\//, ""))}:generateContent`,
  keyHeader: (key) => ({ "x-goog-api-key": key }),
  body(saved, _model, moreTools) {
    const { model: _, tools: own, generation_config, generationConfig = generation_config, ...request } = asRest(saved);
    const tools = [...objectsIn([own].flat()).flatMap(functionsIn), ...moreTools];
    return {
      ...(tools.length > 0 ? { ...request, tools } : omit(request, ["toolConfig", "tool_config"])),
      ...(isObject(generationConfig) && { generationConfig: omit(generationConfig, SEVERAL_ANSWERS) }),
    };
  },
};
