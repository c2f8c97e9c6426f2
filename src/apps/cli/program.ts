import { createRequire } from "node:module";
import { Command } from "commander";
import { bounded } from "../../base/errors.ts";
import { chatCommand } from "./commands/chat.ts";
import { countCommand } from "./commands/count.ts";
import { docsCommand } from "./commands/docs.ts";
import { mcpCommand } from "./commands/mcp.ts";
import { memoryCommand } from "./commands/memory.ts";
import { packCommand } from "./commands/pack.ts";
import { replayCommand } from "./commands/replay.ts";
import { routeCommand } from "./commands/route.ts";
import { runCommand } from "./commands/run.ts";
import { serveCommand } from "./commands/serve.ts";
import { sessionsCommand } from "./commands/sessions.ts";
import { storeAdminCommand } from "./commands/store.ts";
import { remark } from "./terminal.ts";

const { version = "", description = "" } = createRequire(import.meta.url)("../../../package.json") as Record<
  string,
  string
>;

function withCodedErrors(command: Command): void {
  command.configureOutput({
    outputError: (text) =>
      remark(
        `holdall: ${bounded(text)
          .replace(/^error: |\n$/g, "")
          .replaceAll("\n", " ")} (INVALID_OPTIONS)`,
      ),
  });
  command.commands.forEach(withCodedErrors);
}

/** The `holdall` command, with all of its subcommands. */
export function createProgram(): Command {
  const program = new Command("holdall").description(description).version(version);
  for (const command of [
    runCommand(version),
    replayCommand(),
    packCommand(),
    countCommand(),
    chatCommand(),
    sessionsCommand(),
    memoryCommand(),
    docsCommand(),
    routeCommand(),
    serveCommand(),
    mcpCommand(version),
    storeAdminCommand(),
  ])
    program.addCommand(command);
  withCodedErrors(program);
  return program;
}
