import { Command } from "commander";
import { budgetFlag, formatFlag } from "../flags.ts";
import type { CountFlags } from "../run-count.ts";

export function countCommand(): Command {
  return new Command("count")
    .description("count a request's input tokens, by layer")
    .argument("[file]", "any file that pack reads (default: standard input)")
    .addOption(budgetFlag())
    .addOption(formatFlag())
    .option("--model <name>", "the model to count for (default: the request's own)")
    .action(async (file: string | undefined, flags: CountFlags) => {
      const { runCount } = await import("../run-count.ts");
      await runCount(file, flags);
    });
}
