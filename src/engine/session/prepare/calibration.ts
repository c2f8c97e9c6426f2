// Corrects Holdall's counts by what the provider reported for the last call.

import type { Warning } from "../../../base/warnings.ts";
import type { Conversation } from "../../../core/outline/conversation.ts";
import type { Report } from "../../../core/planner/index.ts";
import type { SessionState } from "../../log/records.ts";

/** Outside these ratios a report is not believed: the server cut the prompt short, or the usage is a sum over calls. */
const BELIEVED = { least: 0.5, most: 3 };
/** Estimates lean high on purpose, and one call's text is a poor guide to the next. */
const LEAST_SCALE = 0.8;

/** In a smaller request, the difference is mostly the chat template's own tokens. */
const TELLING_TOKENS = 500;

export interface Calibration {
  /** The provider's tokens for each one that Holdall counts. */
  scale: number;
  /** The scale if the difference is a fixed overhead. A request is refused only if it fails by this one too. */
  leastScale: number;
  warnings: Warning[];
}

export function calibrationOf(
  { usage }: SessionState,
  { model = "", meter }: Conversation,
  budget: number,
): Calibration {
  const none = { scale: 1, leastScale: 1, warnings: [] };
  if (!usage || usage.model !== model) return none;
  const { reported, counted } = usage;
  const ratio = 1 + (reported - counted) / Math.max(counted, TELLING_TOKENS);
  if (ratio >= BELIEVED.least && ratio <= BELIEVED.most) {
    const scale = Math.max(meter.exact ? 1 : LEAST_SCALE, ratio);
    return {
      scale,
      leastScale: Math.min(scale, budget / Math.max(1, budget - Math.max(0, reported - counted))),
      warnings: [],
    };
  }
  const cause =
    ratio < 1
      ? "The server may have cut the prompt short: lower the budget to its loaded window"
      : "Pass the usage of one call, not a sum";
  const message = `The provider reported ${reported} input tokens where Holdall counted ${counted}, so the report was ignored. ${cause}.`;
  return { ...none, warnings: [{ code: "USAGE_MISMATCH", message }] };
}

/** The report in the provider's tokens. */
export function scaled(report: Report, scale: number, budget: number): Report {
  if (scale === 1) return report;
  const up = (tokens: number): number => Math.floor(tokens * scale);
  const { policy, task, facts, memory } = report.layers;
  const layers = { policy: up(policy), task: up(task), facts: up(facts), memory: up(memory) };
  const after = up(report.tokens.after);
  return {
    ...report,
    tokens: { before: up(report.tokens.before), after, budget, estimated: true },
    entries: report.entries.map((entry) => ({ ...entry, tokens: up(entry.tokens) })),
    layers: { ...layers, history: Object.values(layers).reduce((left, tokens) => left - tokens, after) },
  };
}
