import { cellsOf, HEADINGS } from "../../columns.ts";
import type { Totals } from "../../totals.ts";
import { element } from "./dom.ts";

export function totalsTable(rows: readonly Totals[], current?: Totals): HTMLElement {
  const rowOf = (totals: Totals): HTMLElement =>
    element(
      "tr",
      { ariaCurrent: String(totals === current) },
      ...cellsOf(totals).map((cell, column) => element(column === 0 ? "th" : "td", {}, cell)),
    );
  return element(
    "table",
    {},
    element("thead", {}, element("tr", {}, ...HEADINGS.map((heading) => element("th", {}, heading)))),
    element("tbody", {}, ...rows.map(rowOf)),
  );
}
