import { HoldallError } from "../../../base/errors.ts";
import { grouped } from "../../../base/text/grouped.ts";
import { totalTokens } from "../../../core/outline/turns.ts";
import { adviseBudget } from "../../replay/advice.ts";
import { ASKED_HEADINGS, askedCells, askedTitle } from "../../replay/ask/asked.ts";
import { cellsOf, HEADINGS } from "../../replay/columns.ts";
import { compare, suggestBudgets } from "../../replay/compare.ts";
import { addHistory, type Branches } from "../../replay/history-tree.ts";
import { Inspector } from "../../replay/inspector/inspector.ts";
import { about } from "../../replay/recording.ts";
import type { Budget } from "../../replay/run.ts";
import { addTables } from "../../replay/totals.ts";
import { outputFile } from "../files.ts";
import { type KeepingFlags, keepingOptions } from "../packing-flags.ts";
import { print, printResult, remark, table } from "../terminal.ts";
import { footnotes, type Replayed, replayedOf } from "./footnotes.ts";
import { openRecordings, type RecordingFlags, type Recordings } from "./recordings.ts";
import { Asker, type AskSettings } from "./run-ask.ts";
import { openSavedAnswers } from "./saved-answers.ts";

interface ReplayFlags extends RecordingFlags, KeepingFlags {
  json?: boolean;
  budgets: Budget[];
  page: string | undefined;
  ask: AskSettings | undefined;
}

/** The page holds the whole conversation, so it is as private as a store. */
const PAGE = { name: "a replay page", mark: /<title>Holdall replay</, mode: 0o600 };

/** A first pass, for the budgets that suit the largest recording, and for those that others go on from. */
async function survey(recordings: Recordings) {
  const root: Branches = new Map();
  const ends = new Map<string, Branches | undefined>();
  let largest = { tokens: -1, budgets: [0] };
  for await (const { name, recording } of recordings.each("measuring files")) {
    ends.set(name, addHistory(root, recording.conversation.entries).at(-1));
    const tokens = totalTokens(recording.conversation) + recording.unsaved;
    if (tokens > largest.tokens) largest = { tokens, budgets: suggestBudgets(recording) };
  }
  return { suggested: largest.budgets, isContinued: (name: string) => Boolean(ends.get(name)?.size) };
}

export async function runReplay(paths: readonly string[], flags: ReplayFlags): Promise<void> {
  const writePage = flags.page === undefined ? undefined : await outputFile(flags.page, PAGE);
  const asker = flags.ask && new Asker(flags.ask, await openSavedAnswers(flags.ask.answers));
  const recordings = await openRecordings(paths, flags);
  const { suggested, isContinued } = await survey(recordings);
  const wanted = new Set<Budget>(flags.budgets.length > 0 ? flags.budgets : [...suggested, "auto"]);
  const numbers = [...wanted].filter((budget) => budget !== "auto").sort((a, b) => a - b);
  const budgets: Budget[] = wanted.has("auto") ? [...numbers, "auto"] : numbers;
  const options = keepingOptions(flags);
  const inspector = writePage && new Inspector();
  const conversations: Replayed[] = [];
  let [heading, merged] = ["", 0];

  for await (const source of recordings.each("replaying files")) {
    const { name, recording } = source;
    if (isContinued(name)) {
      merged++;
      continue;
    }
    const results = budgets.flatMap((budget) => compare(recording, budget, options));
    inspector?.add(name, recording, results);
    asker?.offer(source, results);
    conversations.push(replayedOf(source, results, Boolean(options.cache)));
    heading = `${name}: ${about(recording)}`;
  }

  const skipped = [...recordings.skipped.values()];
  for (const { name, message } of skipped)
    remark(`skipped ${message.startsWith(`${name}: `) ? message : `${name}: ${message}`}`);
  if (conversations.length === 0) throw new HoldallError("NOT_FOUND", "No file there holds a conversation to replay.");
  const results = addTables(conversations.map((replayed) => replayed.results));
  const calls = conversations.reduce((sum, replayed) => sum + replayed.calls, 0);
  if (conversations.length > 1) heading = `${grouped(conversations.length)} conversations, ${grouped(calls)} calls`;
  const sections = [
    table([[heading]]),
    table([HEADINGS, ...results.map(cellsOf)], 1),
    footnotes(conversations, results, merged).join("\n"),
    adviseBudget(results)?.text,
  ];
  // People read the table before they agree to ask. A program gets one JSON value, at the end.
  if (!flags.json) print(sections.filter(Boolean).join("\n\n"));
  const asked = await asker?.ask(results);
  // The answers themselves are in their own file.
  const json = { results, conversations, merged, skipped, asked: asked && { ...asked, calls: asked.calls.length } };
  if (flags.json) printResult(flags, json, "");
  else if (asked) {
    const answers = table([ASKED_HEADINGS, ...asked.results.map(askedCells)], 1);
    print(`\n${askedTitle(asked)}:\n\n${answers}\n\n${asked.findings.join("\n")}`);
  }

  if (inspector && writePage) {
    await writePage(inspector.html(results, asked));
    remark(`Wrote ${flags.page}. Open it in a browser.`);
  }
  if (asker?.failure) throw asker.failure;
}
