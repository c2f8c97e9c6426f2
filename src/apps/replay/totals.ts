import { isBackable, lacksAnything } from "./needs.ts";
import type { RecordedCall } from "./recording.ts";
import type { Policy, ReplayedCall } from "./run.ts";

/** One row of the table: a policy at a budget. `holdall replay --json` prints it, so its fields are public. */
export interface Totals {
  policy: Policy;
  budget: number;
  peakTokens: number;
  totalTokens: number;
  cachedTokens: number;
  /** Calls over the budget. */
  overflows: number;
  cuts: number;
  /** Next actions that took a value from the history. */
  actions: number;
  /** Those that could still see all such values. */
  served: number;
  /** Next actions that took a value or quoted a line from the history. */
  backable: number;
  /** Those that were served, whose ids came with their records, and whose quoted lines were whole. */
  backed: number;
  /** US dollars of input, or null where no price is known. */
  cost: number | null;
  cacheHitShare: number;
  /** Null where there is no action. */
  servedShare: number | null;
  /** Null where no action is backable. */
  backedShare: number | null;
}

type Counts = Omit<Totals, "cacheHitShare" | "servedShare" | "backedShare">;

const sum = <T>(list: readonly T[], part: (item: T, index: number) => number | boolean): number =>
  list.reduce((total, item, index) => total + Number(part(item, index)), 0);

const most = <T>(list: readonly T[], part: (item: T) => number): number =>
  list.reduce((peak, item) => Math.max(peak, part(item)), 0);

const withShares = (counts: Counts): Totals => ({
  ...counts,
  cacheHitShare: counts.cachedTokens / Math.max(1, counts.totalTokens),
  servedShare: counts.actions > 0 ? counts.served / counts.actions : null,
  backedShare: counts.backable > 0 ? counts.backed / counts.backable : null,
});

export function totalsOf(
  { policy, budget }: Pick<Totals, "policy" | "budget">,
  calls: readonly ReplayedCall[],
  recorded: readonly RecordedCall[],
  costs: readonly number[] | undefined,
): Totals {
  const actions = sum(recorded, ({ needs }) => needs.length > 0);
  const backable = sum(recorded, isBackable);
  return withShares({
    policy,
    budget,
    peakTokens: most(calls, ({ tokens }) => tokens),
    totalTokens: sum(calls, ({ tokens }) => tokens),
    cachedTokens: sum(calls, ({ cached }) => cached),
    overflows: sum(calls, ({ tokens }) => tokens > budget),
    cuts: sum(calls, ({ cut }) => cut !== undefined),
    actions,
    served: actions - sum(calls, ({ missing }) => missing.length > 0),
    backable,
    backed: backable - sum(calls, lacksAnything),
    cost: costs ? sum(costs, (cost) => cost) : null,
  });
}

/** Adds up the tables of several conversations, row by row. The cost covers those that have a price. */
export function addTables(tables: readonly (readonly Totals[])[]): Totals[] {
  return (tables[0] ?? []).map(({ policy, budget }, row) => {
    const rows = tables.flatMap((table) => table[row] ?? []);
    const total = (field: Exclude<keyof Counts, "policy">): number => sum(rows, (totals) => totals[field] ?? 0);
    return withShares({
      policy,
      budget,
      peakTokens: most(rows, ({ peakTokens }) => peakTokens),
      totalTokens: total("totalTokens"),
      cachedTokens: total("cachedTokens"),
      overflows: total("overflows"),
      cuts: total("cuts"),
      actions: total("actions"),
      served: total("served"),
      backable: total("backable"),
      backed: total("backed"),
      cost: rows.some(({ cost }) => cost !== null) ? total("cost") : null,
    });
  });
}
