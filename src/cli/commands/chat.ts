import { Command } from "commander";
import type { ChatFlags } from "../chat/run-chat.ts";
import { budgetFlag } from "../flags.ts";
import { withEndpointFlags } from "../model-flags.ts";
import { withStoreFlags } from "../with-engine.ts";

export function chatCommand(): Command {
  const command = new Command("chat")
    .description("chat with any OpenAI-compatible model, in a session that outlasts the window and the process")
    .argument("[id]", "the session to resume or start (default: a new one)")
    .requiredOption("--model <name>", "the model to chat with; it also writes the summaries")
    .option("--system <text>", "the system prompt", "You are a helpful assistant.")
    .addOption(budgetFlag());
  return withStoreFlags(withEndpointFlags(command)).action(async (id: string | undefined, flags: ChatFlags) => {
    const { runChat } = await import("../chat/run-chat.ts");
    await runChat(id, flags);
  });
}
