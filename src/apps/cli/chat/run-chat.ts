import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import type OpenAI from "openai";
import { openAiLlm } from "../../../adapters/models/openai.ts";
import { openAiClient } from "../../../adapters/models/openai-client.ts";
import { HoldallError } from "../../../base/errors.ts";
import { grouped } from "../../../base/text/grouped.ts";
import { DEFAULT_WINDOW } from "../../../engine/llm/llm.ts";
import type { EmbedderFlags } from "../embedder-flags.ts";
import type { WhereFlag } from "../metadata-flags.ts";
import { endpointOf, type ModelFlags } from "../model-flags.ts";
import { remark } from "../terminal.ts";
import { type StoreFlags, withEngine } from "../with-engine.ts";
import { type Chat, createChat } from "./chat.ts";

export interface ChatFlags extends StoreFlags, ModelFlags, EmbedderFlags, WhereFlag {
  collection?: string[];
  memory: boolean;
  extract?: boolean;
  system: string;
  budget?: number;
}

const INPUT_SHARE = 0.75;

/** Ctrl-C stops the answer under way, and at the prompt it leaves. */
async function readLines(chat: Chat): Promise<void> {
  const interactive = process.stdin.isTTY === true;
  const lines = createInterface({ input: process.stdin, output: interactive ? process.stderr : undefined });
  let [answering, isOpen]: [AbortController | undefined, boolean] = [undefined, true];
  lines.on("SIGINT", () => (answering ? answering.abort() : lines.close()));
  lines.on("close", () => {
    isOpen = false;
  });
  lines.prompt();
  for await (const line of lines) {
    if (/^\s*\/(exit|quit)\s*$/.test(line)) break;
    answering = new AbortController();
    try {
      if (line.trim()) await chat(line.trim(), answering.signal);
    } catch (error) {
      // A script's later lines would make no sense without this answer.
      if (!(error instanceof HoldallError) || !interactive) throw error;
      remark(`${error.message} (${error.code})`);
    }
    answering = undefined;
    if (isOpen) lines.prompt();
  }
}

export async function runChat(given: string | undefined, flags: ChatFlags): Promise<void> {
  const endpoint = endpointOf(flags);
  const llm = openAiLlm(endpoint);
  const id = given ?? `chat-${randomUUID().slice(0, 8)}`;
  const budget = flags.budget ?? Math.floor((llm.contextWindow ?? DEFAULT_WINDOW) * INPUT_SHARE);
  // Piped input leaves no pauses in which to summarise.
  const summary = { blocking: !process.stdin.isTTY, extract: flags.extract };
  await withEngine({ ...flags, llm, summary }, async (engine) => {
    const { user, where, collection: collections = ["default"] } = flags;
    // Most chats have no documents, and need no warning that the default collection is missing.
    const hasDocuments =
      flags.collection || where || (await engine.documents({ collection: "default" }).list()).length > 0;
    const session = engine.session({
      user,
      id,
      format: "openai-chat",
      budget,
      memory: flags.memory,
      documents: hasDocuments ? { collections, where } : undefined,
    });
    const memory = engine.memory({ user });
    const history = await session.history<OpenAI.ChatCompletionMessageParam>();
    const state =
      history.length > 0 ? `resumed with ${grouped(history.length)} messages` : "new; give this id to resume it";
    remark(`Session ${id} (${state}). /help lists the commands.`);
    const prompt = { role: "system", content: flags.system } as const;
    await readLines(createChat(session, memory, openAiClient(endpoint), endpoint.model, [prompt, ...history]));
    if (flags.extract) for (const { text } of await memory.extract(session)) remark(`Remembered: ${text}`);
  });
}
