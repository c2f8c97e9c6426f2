import type { Embedder } from "../../core/search/embedder.ts";
import type { LocalEmbedderOptions } from "./local.ts";

/** An embedder as a program's flags name it: "local", or a model at an OpenAI-compatible server. */
export interface EmbedderChoice {
  embedder?: string | undefined;
  embedderUrl?: string | undefined;
}

export async function chosenEmbedder(
  { embedder: model, embedderUrl: baseURL }: EmbedderChoice,
  local?: LocalEmbedderOptions,
): Promise<Embedder | undefined> {
  if (model === undefined) return undefined;
  if (model === "local") return (await import("./local.ts")).localEmbedder(local);
  return (await import("./openai.ts")).openAiEmbedder({
    model,
    baseURL,
    apiKey: process.env.HOLDALL_EMBEDDER_API_KEY || undefined,
  });
}
