import { existsSync } from "node:fs";
import { Command } from "@commander-js/extra-typings";
import { describe, HoldallError } from "../../../base/errors.ts";
import { upstreamOf } from "../../proxy/upstream.ts";
import type { Budget } from "../../replay/run.ts";
import { type FlagsOf, parseBudget, wholeNumber, withFlags } from "../flags.ts";
import { formatOption, KEEPING_FLAGS } from "../packing-flags.ts";
import type { AskSettings } from "../replay/run-ask.ts";
import { USER_FLAGS } from "../with-engine.ts";

const DEFAULT_PAGE = "replay.html";
const DEFAULT_ANSWERS = "replay-answers.jsonl";
const DEFAULT_CALLS = 20;

const command = new Command("replay")
  .description("replay conversations call by call, and compare what four policies would send and cost")
  .argument("[paths...]", "files that pack reads, or folders of them (default: standard input)")
  .option(
    "--budget <tokens...>",
    "one or more budgets to try (default: auto, and room for a quarter and for half of the history)",
  )
  .addOption(formatOption().conflicts("session"))
  .option("--model <name>", "the model to count for, price and ask (default: the request's own)")
  .option("--html [file]", `also write a page that shows every call (default: ${DEFAULT_PAGE})`)
  .option("--json", "print JSON")
  .option("--session <id>", "replay a stored session instead of files")
  .option("--ask", "also send sampled calls to your model, and compare what it does next; asks before it sends")
  .option(
    "--upstream <url>",
    "the provider to ask; its key is read from the provider's usual variable, or else HOLDALL_API_KEY",
  )
  .option(
    "--calls <n>",
    `how many calls to ask about, with four requests each (default: ${DEFAULT_CALLS})`,
    wholeNumber,
  )
  .option("--answers <file>", `keeps the answers, so that none is asked for twice (default: ${DEFAULT_ANSWERS})`)
  .option("--yes", "send without asking first");

export const replayCommand = withFlags(command, USER_FLAGS, KEEPING_FLAGS);

/** Takes auto, 8000, 8,000 and 8k, and lists of them such as 8k,16k. */
function budgetsIn(text: string): Budget[] | undefined {
  const numbers = (parseBudget(text) ? [text] : text.split(/[,\s]+/).filter(Boolean)).map(parseBudget);
  return numbers.length > 0 && numbers.every((number) => number !== undefined) ? numbers : undefined;
}

const isInput = (text: string): boolean => text === "-" || existsSync(text);

function askSettings(flags: FlagsOf<typeof replayCommand>): AskSettings | undefined {
  const { ask, upstream, calls = DEFAULT_CALLS, answers = DEFAULT_ANSWERS, yes = false } = flags;
  if (ask && upstream !== undefined) return { ...flags, upstream: upstreamOf(upstream), calls, answers, yes };
  if (ask) throw new HoldallError("INVALID_OPTIONS", "--ask needs --upstream, such as https://api.openai.com.");
  const stray = (["upstream", "calls", "answers", "yes"] as const).find((name) => flags[name] !== undefined);
  if (stray) throw new HoldallError("INVALID_OPTIONS", `--${stray} needs --ask.`);
  return undefined;
}

replayCommand.action(async (named, flags) => {
  const [paths, budgets] = [[...named], [] as Budget[]];
  // Both flags take what follows them, and people write the file there too.
  for (const text of flags.budget ?? []) {
    const numbers = budgetsIn(text);
    if (numbers) budgets.push(...numbers);
    else if (budgets.length > 0 && isInput(text)) paths.push(text);
    else {
      const wanted = `auto or a number of tokens such as 8000 or 8k${budgets.length > 0 ? ", nor a file" : ""}`;
      throw new HoldallError("INVALID_OPTIONS", `--budget has ${describe(text)}, which is not ${wanted}.`);
    }
  }
  let page = flags.html === true ? DEFAULT_PAGE : flags.html;
  if (page !== undefined && !/\.html?$/i.test(page)) {
    if (!isInput(page))
      throw new HoldallError("INVALID_OPTIONS", `--html has ${describe(page)}, which does not end in .html.`);
    paths.push(page);
    page = DEFAULT_PAGE;
  }
  const { runReplay } = await import("../replay/run-replay.ts");
  await runReplay(paths, { ...flags, budgets, page, ask: askSettings(flags) });
});
