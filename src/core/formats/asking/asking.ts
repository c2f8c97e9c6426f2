import { type JsonObject, objectsIn } from "../../../base/json/object.ts";

/** How to put a saved request to a model again, only to see what it would do next. */
export interface Asking {
  /** Where the request goes, below the provider's origin. */
  path(model: string): string;
  /** The header that carries the key. */
  keyHeader(key: string): Record<string, string>;
  /** Those that the provider demands of every request. */
  headers?: Record<string, string>;
  /**
   * The body for one answer that is not streamed or stored. It offers no tool that the provider would run itself.
   * `moreTools` are in the shape that `recallTool` gives.
   */
  body(request: JsonObject, model: string, moreTools: unknown[]): JsonObject;
  /** Where the request sets the model's window: the same request, with a window of `tokens`. */
  withWindow?(request: JsonObject, tokens: number): JsonObject;
}

export const bearer: Asking["keyHeader"] = (key) => ({ authorization: `Bearer ${key}` });

export const omit = (object: JsonObject, keys: readonly string[]): JsonObject =>
  Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));

/** Keeps the tools that the caller runs. Providers refuse an empty list, and settings for tools that are not there. */
export function withCallersTools(
  request: JsonObject,
  isCallers: (tool: JsonObject) => unknown,
  moreTools: unknown[],
): JsonObject {
  const tools = [...objectsIn(request.tools).filter(isCallers), ...moreTools];
  return tools.length > 0 ? { ...request, tools } : omit(request, ["tools", "tool_choice", "parallel_tool_calls"]);
}
