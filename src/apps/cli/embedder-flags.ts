import type { Command } from "commander";
import { chosenEmbedder, type EmbedderChoice } from "../../adapters/models/chosen-embedder.ts";
import type { Embedder } from "../../core/search/embedder.ts";
import { wholeNumber } from "./flags.ts";
import { progress } from "./terminal.ts";

export type EmbedderFlags = EmbedderChoice;

export function withEmbedderFlags(command: Command): Command {
  return command
    .option(
      "--embedder <model>",
      'match by meaning too: "local" for a model in this process, or the name of an embedding model',
    )
    .option("--embedder-url <url>", "the OpenAI-compatible server that has that model (default: OpenAI)");
}

export function embedderOf(flags: EmbedderFlags): Promise<Embedder | undefined> {
  return chosenEmbedder(flags, {
    onProgress: ({ task, file, ...counts }) => progress({ task: `${task} ${file}`, ...counts }),
  });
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
