import { cellsOf, HEADINGS } from "../../columns.ts";
import type { Totals } from "../../totals.ts";
import type { Place } from "./address.ts";
import { table } from "./dom.ts";

/** A narrow screen shows only the rows of the picked budget. */
export function totalsTable(rows: readonly Totals[], { budget, policy }: Place): HTMLElement {
  return table(
    HEADINGS,
    rows.map((totals) => ({
      cells: cellsOf(totals),
      isCurrent: totals.budget === budget && totals.policy === policy,
      className: totals.budget === budget ? "" : "other-budget",
    })),
  );
}
