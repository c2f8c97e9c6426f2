import { writeFile } from "node:fs/promises";
import { HoldallError } from "../../error.ts";
import { isEstimated, totalTokens } from "../../outline/conversation.ts";
import { cellsOf, HEADINGS } from "../../replay/columns.ts";
import { compare } from "../../replay/compare.ts";
import { Inspector } from "../../replay/inspector/inspector.ts";
import { about } from "../../replay/recording.ts";
import { suggestBudgets } from "../../replay/suggest-budgets.ts";
import { addTables, type Totals } from "../../replay/totals.ts";
import { grouped } from "../../text/grouped.ts";
import { systemFault } from "../system-fault.ts";
import { printResult, remark, table } from "../terminal.ts";
import { openRecordings, type RecordingFlags, type Recordings } from "./recordings.ts";

export interface ReplayFlags extends RecordingFlags {
  budgets: number[];
  page: string | undefined;
}

/** `--json` prints it, so its fields are public. */
interface Replayed {
  name: string;
  format: string;
  model: string | null;
  entries: number;
  calls: number;
  estimated: boolean;
  results: Totals[];
}

async function budgetsForLargest(recordings: Recordings): Promise<number[]> {
  let largest = { tokens: -1, budgets: [0] };
  for await (const { recording } of recordings.each("measuring files")) {
    const tokens = totalTokens(recording.conversation);
    if (tokens > largest.tokens) largest = { tokens, budgets: suggestBudgets(recording) };
  }
  return largest.budgets;
}

function footnotes(conversations: readonly Replayed[], totals: readonly Totals[]): string[] {
  const unpriced = conversations.filter(({ results }) => results[0]?.cost === null).length;
  const { actions = 0, peakTokens = 0, budget = 0 } = totals[0] ?? {};
  const which = unpriced < conversations.length ? ` for ${grouped(unpriced)} of them, which the cost leaves out` : "";
  return [
    actions > 0
      ? `served: of ${grouped(actions)} next actions, those that could still see every id and path they used`
      : "served: no next action took an id or path from the history",
    unpriced < conversations.length && "cost: input at the model's list prices, with a cache that never expires",
    unpriced > 0 && `cost: no price is known${which}. Name a model with --model.`,
    totals.some(({ policy, overflows }) => policy === "holdall" && overflows > 0) &&
      "overflows: where Holdall has any, even the least request is too large, and pack refuses with BUDGET_TOO_SMALL",
    conversations.some(({ estimated }) => estimated) && "Token counts are estimated.",
    peakTokens <= budget && `Every request fits. To see cuts, try a --budget below ${grouped(peakTokens)}.`,
  ].filter((line) => line !== false);
}

export async function runReplay(paths: readonly string[], flags: ReplayFlags): Promise<void> {
  const recordings = await openRecordings(paths, flags);
  const asked = flags.budgets.length > 0 ? flags.budgets : await budgetsForLargest(recordings);
  const budgets = [...new Set(asked)].sort((a, b) => a - b);
  const inspector = flags.page === undefined ? undefined : new Inspector();
  const conversations: Replayed[] = [];
  let heading = "";

  for await (const { name, format, recording } of recordings.each("replaying files")) {
    const { model = null, entries } = recording.conversation;
    const results = budgets.flatMap((budget) => compare(recording, budget));
    inspector?.add(name, recording, results);
    conversations.push({
      name,
      format,
      model,
      entries: entries.length,
      calls: recording.calls.length,
      estimated: isEstimated(recording.conversation),
      results: results.map(({ totals }) => totals),
    });
    heading = `${name}: ${about(recording)}`;
  }

  const skipped = [...recordings.skipped];
  for (const reason of skipped) remark(`skipped: ${reason}`);
  if (conversations.length === 0) throw new HoldallError("NOT_FOUND", "No file there holds a conversation to replay.");
  const results = addTables(conversations.map((replayed) => replayed.results));
  const calls = conversations.reduce((sum, replayed) => sum + replayed.calls, 0);
  if (conversations.length > 1) heading = `${grouped(conversations.length)} conversations, ${grouped(calls)} calls`;
  printResult(flags, { results, conversations, skipped }, () =>
    [
      table([[heading]]),
      table([HEADINGS, ...results.map(cellsOf)], 1),
      footnotes(conversations, results).join("\n"),
    ].join("\n\n"),
  );

  if (!inspector || !flags.page) return;
  // The page holds the whole conversation, so it is as private as a store.
  await writeFile(flags.page, inspector.html(results), { mode: 0o600 }).catch(systemFault(`write ${flags.page}`));
  remark(`Wrote ${flags.page}. Open it in a browser.`);
}
