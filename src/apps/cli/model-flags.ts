import type { Command } from "commander";
import type { OpenAiLlmOptions } from "../../adapters/models/openai.ts";
import { wholeNumber } from "./flags.ts";

export interface ModelFlags {
  model?: string;
  baseUrl?: string | undefined;
  contextWindow?: number | undefined;
}

/** Where a command has another server and model too, `names` says which these flags are for. */
export function withEndpointFlags(command: Command, names = { url: "base-url", window: "context-window" }): Command {
  return command
    .option(
      `--${names.url} <url>`,
      "an OpenAI-compatible server; its key, if any, is read from HOLDALL_API_KEY (default: OpenAI, with OPENAI_API_KEY)",
    )
    .option(
      `--${names.window} <tokens>`,
      "the context window that the server has loaded (default: the model's own at OpenAI, 4096 elsewhere)",
      wholeNumber,
    );
}

/** Keys come from the environment, since other users of a machine can read a command's arguments. */
export function endpointOf({ model = "", baseUrl, contextWindow }: ModelFlags): OpenAiLlmOptions {
  return { model, baseURL: baseUrl, contextWindow, apiKey: process.env.HOLDALL_API_KEY || undefined };
}
