import type { Format } from "../../core/formats/wire.ts";

/** A call that generates from a history. */
export interface Route {
  format: Format;
  /** Gemini names the model in the path. */
  model?: string | undefined;
}

export function routeOf(method: string, path: string): Route | undefined {
  if (method.toUpperCase() !== "POST") return undefined;
  const model = /\/([^/:]+)(?::|%3A)(?:streamG|g)enerateContent$/.exec(path)?.[1];
  if (model) return { format: "gemini", model };
  if (/\/chat\/completions\/?$/.test(path)) return { format: "openai-chat" };
  if (/\/responses\/?$/.test(path)) return { format: "openai-responses" };
  return /\/v1\/messages\/?$/.test(path) ? { format: "anthropic" } : undefined;
}
