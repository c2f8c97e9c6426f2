import { Command, type CommandUnknownOpts } from "@commander-js/extra-typings";
import { bounded } from "../../base/errors.ts";
import { PACKAGE } from "../package.ts";
import { chatCommand } from "./commands/chat.ts";
import { docsCommand } from "./commands/docs.ts";
import { mcpCommand } from "./commands/mcp.ts";
import { memoryCommand } from "./commands/memory.ts";
import { countCommand, packCommand } from "./commands/pack.ts";
import { runCommand, serveCommand } from "./commands/proxy.ts";
import { replayCommand } from "./commands/replay.ts";
import { routeCommand } from "./commands/route.ts";
import { sessionsCommand } from "./commands/sessions.ts";
import { storeCommand } from "./commands/store.ts";
import { remark } from "./terminal.ts";

function withCodedErrors(command: CommandUnknownOpts): void {
  const oneLine = (text: string): string => text.replace(/^error: |\n$/g, "").replaceAll("\n", " ");
  command.configureOutput({ outputError: (text) => remark(`holdall: ${oneLine(bounded(text))} (INVALID_OPTIONS)`) });
  command.commands.forEach(withCodedErrors);
}

export const program = new Command("holdall")
  .description(PACKAGE.description)
  .version(PACKAGE.version)
  .addCommand(runCommand)
  .addCommand(replayCommand)
  .addCommand(packCommand)
  .addCommand(countCommand)
  .addCommand(chatCommand)
  .addCommand(sessionsCommand)
  .addCommand(memoryCommand)
  .addCommand(docsCommand)
  .addCommand(routeCommand)
  .addCommand(serveCommand)
  .addCommand(mcpCommand)
  .addCommand(storeCommand);

withCodedErrors(program);
