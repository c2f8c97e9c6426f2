import type { Command } from "commander";
import type { Embedder } from "../llm/embedder.ts";
import { wholeNumber } from "./flags.ts";
import { progress } from "./terminal.ts";

export interface EmbedderFlags {
  embedder?: string;
  embedderUrl?: string;
}

export function withEmbedderFlags(command: Command): Command {
  return command
    .option(
      "--embedder <model>",
      'match by meaning too: "local" for a model in this process, or the name of an embedding model',
    )
    .option("--embedder-url <url>", "the OpenAI-compatible server that has that model (default: OpenAI)");
}

export async function embedderOf({
  embedder: model,
  embedderUrl: baseURL,
}: EmbedderFlags): Promise<Embedder | undefined> {
  if (model === undefined) return undefined;
  if (model !== "local") {
    const { openAiEmbedder } = await import("../models/openai.ts");
    return openAiEmbedder({ model, baseURL, apiKey: process.env.HOLDALL_EMBEDDER_API_KEY || undefined });
  }
  const { localEmbedder } = await import("../models/local.ts");
  return localEmbedder({ onProgress: ({ file, loaded, total }) => progress(`Loading ${file}`, loaded, total) });
}

export interface SearchFlags extends EmbedderFlags {
  budget?: number;
  limit?: number;
}

export function withSearchFlags(command: Command): Command {
  return withEmbedderFlags(command)
    .option("--budget <tokens>", "the most text to return (default: 2000)", wholeNumber)
    .option("--limit <n>", "the most passages to return", wholeNumber);
}
