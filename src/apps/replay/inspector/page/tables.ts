// The table of totals, and that of a folder's conversations under one policy and budget.
import { grouped } from "../../../../base/text/grouped.ts";
import { COLUMNS, cellsOf, HEADINGS } from "../../columns.ts";
import type { Totals } from "../../totals.ts";
import type { PageIndex } from "../inspector.ts";
import type { Place } from "./address.ts";
import { button, byId, table } from "./dom.ts";

const FIRST_ROWS = 8;
const FIGURES = ["backed", "overflows", "cuts", "cost", "bill"] as const;

/** A narrow screen shows only the rows of the picked budget. */
export function totalsTable(results: readonly Totals[], { budget, policy }: Place): HTMLElement {
  const rows = results.map((totals) => ({
    cells: cellsOf(totals),
    isCurrent: totals.budget === budget && totals.policy === policy,
    className: totals.budget === budget ? "" : "other-budget",
  }));
  return table(HEADINGS, rows);
}

const losses = ({ backable, backed }: Totals): number => backable - backed;

const unserved = ({ actions, served }: Totals): number => actions - served;

export function worstFirst(listings: PageIndex["conversations"], place: Pick<Place, "budget" | "policy">) {
  const isPicked = ({ budget, policy }: Totals): boolean => budget === place.budget && policy === place.policy;
  return listings
    .map(({ name, calls, totals }) => ({ name, calls, totals: totals.find(isPicked) as Totals }))
    .sort(
      ({ totals: a }, { totals: b }) =>
        losses(b) - losses(a) || unserved(b) - unserved(a) || b.overflows - a.overflows || b.cuts - a.cuts,
    );
}

/** Gives each name without the folder that all of them share, which would fill a narrow column. */
export function shortNamer(listings: PageIndex["conversations"]): (name: string) => string {
  let folder = /^.*[/\\]/s.exec(listings[0]?.name ?? "")?.[0] ?? "";
  for (const { name } of listings) while (!name.startsWith(folder)) folder = folder.replace(/[^/\\]*[/\\]$/, "");
  return (name) => name.slice(folder.length);
}

let showsAll = false;

export function showConversations(
  listings: PageIndex["conversations"],
  place: Place,
  open: (name: string) => void,
): void {
  const shortName = shortNamer(listings);
  const rows = worstFirst(listings, place)
    .filter(({ name }, rank) => showsAll || rank < FIRST_ROWS || name === place.conversation)
    .map(({ name, calls, totals }) => {
      const figures = [grouped(calls), grouped(losses(totals)), ...FIGURES.map((heading) => COLUMNS[heading](totals))];
      return { cells: [button(shortName(name), () => open(name)), ...figures], isCurrent: name === place.conversation };
    });
  const more = button(`Show all ${grouped(listings.length)}`, () => {
    showsAll = true;
    showConversations(listings, place, open);
  });

  const container = byId("conversations");
  const hadFocus = container.contains(document.activeElement);
  container.replaceChildren(table(["conversation", "calls", "losses", ...FIGURES], rows));
  if (rows.length < listings.length) container.append(more);
  if (hadFocus) container.querySelector<HTMLElement>("[aria-current=true] button")?.focus();
}
