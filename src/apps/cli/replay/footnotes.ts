// What a replay found of each conversation, and what a reader of the table should know of that.
import { describe } from "../../../base/errors.ts";
import { counted, grouped } from "../../../base/text/grouped.ts";
import { cacheUseOf } from "../../../core/formats/index.ts";
import { isEstimated } from "../../../core/outline/conversation.ts";
import type { Result } from "../../replay/compare.ts";
import type { NamedRecording } from "../../replay/recording.ts";
import type { Totals } from "../../replay/totals.ts";
import { toolUseOf, toolUseText } from "../tool-use.ts";

export type Replayed = ReturnType<typeof replayedOf>;

/** `--json` prints it, so its fields are public. `isMarked` says that the replay placed cache markers. */
export function replayedOf({ name, format, recording }: NamedRecording, results: readonly Result[], isMarked: boolean) {
  const { conversation, logged } = recording;
  const { model, entries, wire, body } = conversation;
  // A coding agent places markers of its own, which its log does not show.
  const hasMarkers = isMarked || logged.compacted !== undefined;
  return {
    name,
    format,
    model: model ?? null,
    entries: entries.length,
    calls: recording.calls.length,
    estimated: isEstimated(conversation),
    /** The size of the system prompt and tools that were sent and not saved. It is part of every call. */
    unsavedTokens: recording.unsaved,
    /** Its log was compacted, and only the calls since then were replayed. */
    compacted: logged.compacted ?? false,
    /** Its provider caches only at markers, and it shows none, so its cache figures hold only once they are placed. */
    lacksCacheMarkers: !hasMarkers && cacheUseOf(wire, body, entries, model) === "none",
    tools: toolUseOf(conversation, results.at(-1)?.limit),
    results: results.map(({ totals }) => totals),
  };
}

export function footnotes(conversations: readonly Replayed[], totals: readonly Totals[], merged: number): string[] {
  const unpriced = conversations.filter(({ results }) => results[0]?.cost === null);
  const compacted = conversations.filter((replayed) => replayed.compacted).length;
  const unmarked = conversations.filter((replayed) => replayed.lacksCacheMarkers).length;
  const { actions = 0, backable = 0, peakTokens = 0, budget = 0, coldCalls = 0, cuts = 0 } = totals[0] ?? {};
  const which =
    unpriced.length < conversations.length ? `, so it leaves out ${counted(unpriced.length, "conversation")}` : "";
  const unsaved = conversations.reduce((most, { unsavedTokens }) => Math.max(most, unsavedTokens), 0);
  const [tools, other] = conversations.flatMap((each) => each.tools ?? []).sort((a, b) => b.tokens - a.tokens);
  const model = unpriced[0]?.model;
  return [
    backable > 0
      ? `backed: of ${counted(backable, "next action")}, those whose ids came with their records and whose quoted lines were whole`
      : "backed: no next action took an id, path or line from the history",
    actions > 0
      ? `served: of ${counted(actions, "next action")}, those that could still see every id and path they used`
      : "served: no next action took an id or path from the history",
    "bill: the cost, as a share of sending everything. It has the whole request, and the prompt cache's reads and writes.",
    totals.some(({ detourTokenCost }) => detourTokenCost > 0) &&
      "detours: an action that was not backed is charged two more calls, to find and read what it lacked. That is a guess.",
    cuts > 0 &&
      `window: past it, or at a compaction, "send everything" goes on from a part, as an agent does: ${counted(cuts, "time")}.`,
    tools !== undefined && `${toolUseText(tools)}${other ? " That is the conversation with the most." : ""}`,
    coldCalls > 0 && `cache: it had expired before ${counted(coldCalls, "call")}, by the saved times.`,
    unsaved > 0 &&
      `Added: up to ${grouped(unsaved)} tokens a call, for a system prompt and tools that were sent and not saved.`,
    unpriced.length > 0 &&
      `cost: ${model ? `no price is known for ${describe(model)}` : "no model is named"}${which}. The bill uses its family's prices, or typical ones. Choose a model with --model.`,
    unmarked > 0 &&
      `cache: these hits and costs need cache markers, and none were found in ${counted(unmarked, "conversation")}. Claude caches nothing without them. The budget auto places them, and so do cache: true and --cache.`,
    merged > 0 && `Counted once: ${counted(merged, "request")} that a longer one goes on from.`,
    compacted > 0 && `Left out: the calls before the last compaction, in ${counted(compacted, "log")}.`,
    totals.some(({ policy, overflows }) => policy === "holdall" && overflows > 0) &&
      "overflows: where Holdall has any, even the least request is too large, and pack refuses with BUDGET_TOO_SMALL",
    conversations.some(({ estimated }) => estimated) && "Token counts are estimated.",
    totals.some((row) => row.budget === "auto") &&
      "auto: Holdall cuts whenever that pays. The other policies get the model's window, less headroom.",
    budget !== "auto" &&
      peakTokens <= budget &&
      `Every request fits. To see cuts, try a --budget below ${grouped(peakTokens)}.`,
  ].filter((line) => line !== false);
}
