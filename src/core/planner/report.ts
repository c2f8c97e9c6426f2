import type { Warning } from "../../base/warnings.ts";
import { droppedOf, isEstimated } from "../outline/conversation.ts";
import type { History } from "../outline/history.ts";
import type { SizedPiece } from "../outline/outline.ts";
import { totalTokens } from "../outline/turns.ts";
import { FINDER_NAME } from "../tools/finder.ts";
import { costsOf } from "./cost.ts";
import type { Job } from "./job.ts";
import { loadedBy, outlineOf, type Plan, type Slot, taskOf } from "./plan.ts";
import type { Rendered } from "./render.ts";
import { isMessage, isResult } from "./round.ts";
import { warningsOf } from "./warnings.ts";

/** The parts of the window, from the last to give way to the first. The union is open. */
export type Layer = "policy" | "task" | "facts" | "memory" | "history";

export interface EntryReport {
  /** `kept` means that all its content is sent, though perhaps joined to a neighbour. The union is open. */
  fate: "kept" | "shortened" | "dropped";
  /** Give this to `recall`, with the original request, to get the entry back. Kept entries have none. */
  ref?: string;
  /** What the entry takes in the request that is sent, framing included. It is 0 for a dropped entry. */
  tokens: number;
}

export interface Report {
  tokens: {
    before: number;
    after: number;
    budget: number;
    /** The model's own tokenizer is not public, or the request does not reveal some cost. */
    estimated: boolean;
  };
  /** The tokens sent, by layer. They add up to `tokens.after`. */
  layers: Record<Layer, number>;
  /** This request does not extend the one before, so the provider's prompt cache starts again. */
  cut: boolean;
  /** Why, exactly when `cut` is true. The union is open; docs/reference.md lists the reasons. */
  cutReason?: string;
  /**
   * What this call's input costs, and what it would have cost as it was given, in uncached input tokens at the model's
   * rates. It is absent where the server holds the history.
   */
  cost?: { sent: number; unpacked: number };
  /** One for each entry of the input, in order. Those of dropped entries are shared between calls, and frozen. */
  entries: EntryReport[];
  /** With the `tools` option: the names of the tools in the prompt, the caller's deferred ones aside, and how many the request had. */
  tools?: { sent: string[]; total: number };
  warnings: Warning[];
}

function tokensIn(job: Job, slot: Slot, select: (piece: SizedPiece) => boolean): number {
  return outlineOf(job, slot).pieces.reduce(
    (sum, piece, i) => (select(piece) ? sum + (slot.edits?.[i]?.tokens ?? piece.tokens) : sum),
    0,
  );
}

/** The tokens of a session's notes, by the layer that they serve. */
export type NoteTokens = Partial<Record<Layer, number>>;

export function layersOf(
  plan: Pick<Plan, "rounds" | "turns" | "arrival">,
  job: Job,
  rendered: Pick<Rendered, "tokens" | "addedTokens">,
  notes: NoteTokens,
): Record<Layer, number> {
  const claims = { task: 0, facts: 0, policy: 0, ...notes, memory: rendered.addedTokens };
  claims.policy += job.head.tokens;
  const { entry: framing } = job.conversation.meter;
  for (const round of plan.rounds) {
    for (const slot of round.slots) {
      const { role } = outlineOf(job, slot);
      const isTask = slot.index === taskOf(plan);
      if (role === "system") claims.policy += slot.tokens;
      if (isTask) claims.task += framing + tokensIn(job, slot, (piece) => isMessage(job, piece, slot));
      if (role === "tool" && slot.index >= plan.arrival)
        claims.facts += (isTask ? 0 : framing) + tokensIn(job, slot, isResult);
    }
  }
  // Joined entries share their framing, so the claims can add up to a little more than was sent.
  let left = rendered.tokens;
  const take = (claim: number): number => {
    const taken = Math.min(claim, left);
    left -= taken;
    return taken;
  };
  return {
    policy: take(claims.policy),
    task: take(claims.task),
    facts: take(claims.facts),
    memory: take(claims.memory),
    history: left,
  };
}

/** The entries that hold the answer of a search, and go out with references to tools in place of its text. */
const sentAsReferences = (plan: Plan, job: Job): number[] =>
  "referring" in (job.tools?.offer.loader ?? {}) ? (loadedBy(plan, job)?.placed.map(({ index }) => index) ?? []) : [];

/** Returns what lists the entries. That holds nothing of the request, since a caller may keep many reports. */
function listerOf(plan: Plan, dropped: History["dropped"], leadTokens: number[], referring: number[]) {
  return (): EntryReport[] => {
    const entries: EntryReport[] = dropped.slice(0, plan.length);
    // The provider ignores what lies between the system entries and its own last compaction.
    for (let index = 0; index < plan.start; index++) entries[index] = { fate: "kept", tokens: leadTokens[index] ?? 0 };
    for (const round of plan.rounds)
      for (const { index, edits, tokens } of round.slots)
        entries[index] =
          edits || referring.includes(index)
            ? { fate: "shortened", ref: dropped[index]?.ref, tokens }
            : { fate: "kept", tokens };
    return entries;
  };
}

/** Listing more entries than this would be much of a turn's time, so it waits until someone reads them. */
const MOST_LISTED_AT_ONCE = 1000;

function withLazyEntries(report: Report, list: () => EntryReport[]): Report {
  let entries: EntryReport[] | undefined;
  const set = (given: EntryReport[]): EntryReport[] => (entries = given);
  return Object.defineProperty(report, "entries", { get: () => entries ?? set(list()), set });
}

/** The names of the tools in a plan's prompt, and how many the request has. */
function toolsReport(plan: Plan, job: Job): { sent: string[]; total: number } {
  const { envelope, preamble } = job.conversation;
  const { tools } = envelope.preamble;
  const loaded = loadedBy(plan, job);
  const sent = [...preamble.ofTool.keys()].filter((name) => !job.tools?.offer.waits(name) || loaded?.all.has(name));
  return { sent: [...new Set([...sent, ...(loaded ? [FINDER_NAME] : [])])], total: tools.length };
}

export function reportOf(
  plan: Plan,
  job: Job,
  rendered: Rendered,
  cutReason: string | undefined,
  notes: NoteTokens = {},
): Report {
  const { conversation, settings } = job;
  const leadTokens = conversation.outlines.slice(0, conversation.lead).map(({ tokens }) => tokens);
  const list = listerOf(plan, droppedOf(conversation, plan.length), leadTokens, sentAsReferences(plan, job));
  const isLong = plan.length > MOST_LISTED_AT_ONCE;
  const loadedTokens = job.tools?.tokensOf(loadedBy(plan, job)?.all ?? []) ?? 0;
  const sizes = { before: totalTokens(conversation), after: rendered.tokens };
  const report: Report = {
    tokens: { before: sizes.before, after: sizes.after, budget: settings.budget, estimated: isEstimated(conversation) },
    layers: layersOf(plan, job, rendered, Object.assign({}, notes, { policy: (notes.policy ?? 0) + loadedTokens })),
    cut: cutReason !== undefined,
    ...(cutReason !== undefined && { cutReason }),
    ...(!settings.hasServerState && { cost: costsOf(plan, job, sizes, cutReason) }),
    entries: isLong ? [] : list(),
    ...(settings.toolsKey !== undefined && { tools: toolsReport(plan, job) }),
    warnings: warningsOf(plan, job),
  };
  return isLong ? withLazyEntries(report, list) : report;
}
