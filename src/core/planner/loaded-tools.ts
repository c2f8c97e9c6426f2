// A deferred tool is in the prompt only while the entry that loaded it is, so that entry outlasts a cut while the tool is in use.
import type { Job } from "./job.ts";
import { outlineOf, type Plan, type Round } from "./plan.ts";
import { LOADED } from "./tuning.ts";

/** The names of the tools that were called since the last cut or lately, the latest first. */
function toolsInUse(plan: Plan, { conversation }: Job): Set<string> {
  const first = Math.max(plan.start, Math.min(plan.cut?.at ?? 0, plan.length - LOADED.entries));
  const names = new Set<string>();
  for (let index = plan.length - 1; index >= first; index--)
    for (const { kind, name } of conversation.outlines[index]?.pieces ?? [])
      if (kind === "call" && name) names.add(name);
  return names;
}

/** The groups that loaded the tools in use: that of the latest called, and others while they fit their share of the room. */
export function loadingGroups(plan: Plan, job: Job): Set<number> {
  const groups = new Set<number>();
  if (job.conversation.marked.loads.length === 0) return groups;
  const loaders = new Map<string, { round: Round; tokens: number }>();
  for (const round of plan.rounds) {
    const outlines = round.slots.map((slot) => outlineOf(job, slot)).filter(({ role }) => role !== "system");
    const pieces = outlines.flatMap((outline) => outline.pieces).filter(({ loads }) => loads);
    const tokens = pieces.reduce((sum, piece) => sum + piece.tokens, 0);
    for (const name of pieces.flatMap(({ loads = [] }) => loads)) loaders.set(name, { round, tokens });
  }
  let left = (job.settings.budget - job.settings.fixedTokens) * LOADED.share;
  for (const name of toolsInUse(plan, job)) {
    const loader = loaders.get(name);
    if (!loader || groups.has(loader.round.group) || (groups.size > 0 && loader.tokens > left)) continue;
    groups.add(loader.round.group);
    left -= loader.tokens;
  }
  return groups;
}
