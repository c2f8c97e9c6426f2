// Which of several budgets to choose, and why. The terminal and the page say the same.
import { counted, grouped } from "../../base/text/grouped.ts";
import { dollars, percent } from "./columns.ts";
import type { Totals } from "./totals.ts";

/** A budget that backs this share of the next actions fewer than the best one counts as just as good. */
const TOLERANCE = 0.01;

export interface Advice {
  budget: number;
  /** Whole sentences, which open with the choice. */
  text: string;
}

/** Without a price, tokens stand in for the cost. */
const expense = ({ cost, totalTokens }: Totals): number => cost ?? totalTokens;

const expenseText = ({ cost, totalTokens }: Totals): string =>
  cost === null ? `${grouped(totalTokens)} tokens` : dollars(cost);

const backedShare = (totals: Totals): number => totals.backedShare ?? 1;

function whyChosen(chosen: Totals, best: number): string {
  if (chosen.backable === 0)
    return `No next action took anything from the history, so only cost tells the budgets apart, and it costs least: ${expenseText(chosen)}.`;
  const rivals = backedShare(chosen) === best ? "does as well" : "comes within a point of the best";
  return `There Holdall backs ${percent(backedShare(chosen))} of next actions for ${expenseText(chosen)}, and no cheaper choice ${rivals}.`;
}

function whyNot(other: Totals, chosen: Totals): string {
  const name = grouped(other.budget);
  if (other.overflows > chosen.overflows) return `At ${name}, pack refuses ${counted(other.overflows, "call")}.`;
  if (expense(other) < expense(chosen))
    return `${name} costs ${expenseText(other)}, but backs only ${percent(backedShare(other))}.`;
  if (expense(other) === expense(chosen)) return `${name} saves nothing.`;
  const gain = chosen.backable > 0 ? `, and backs ${percent(backedShare(other))}` : "";
  return `${name} costs more, ${expenseText(other)}${gain}.`;
}

/** Of the budgets that refuse the fewest calls, the cheapest that backs about as much as any. `rows` are in order of budget. */
export function adviseBudget(rows: readonly Totals[]): Advice | undefined {
  const packed = rows.filter(({ policy }) => policy === "holdall");
  if (packed.length < 2) return undefined;
  const fewestRefusals = Math.min(...packed.map(({ overflows }) => overflows));
  const usable = packed.filter(({ overflows }) => overflows === fewestRefusals);
  const best = Math.max(...usable.map(backedShare));
  const chosen = usable
    .filter((totals) => backedShare(totals) >= best - TOLERANCE)
    .reduce((cheapest, totals) => (expense(totals) < expense(cheapest) ? totals : cheapest));

  const position = packed.indexOf(chosen);
  const neighbours = [packed[position - 1], packed[position + 1]].filter((totals) => totals !== undefined);
  const fallsShort = chosen.overflows > 0 || best < 1 - TOLERANCE;
  const whole = rows.find(({ policy }) => policy === "send-everything");
  const sentences = [
    `Choose a budget of ${grouped(chosen.budget)}.`,
    whyChosen(chosen, best),
    ...neighbours.map((other) => whyNot(other, chosen)),
    chosen.overflows > 0 && `Even so, pack refuses ${counted(chosen.overflows, "call")}.`,
    fallsShort && "A budget above these may do better.",
    whole &&
      expense(whole) < expense(chosen) &&
      `If your model has room for ${grouped(whole.peakTokens)} tokens, sending everything costs less: ${expenseText(whole)}.`,
  ];
  return { budget: chosen.budget, text: sentences.filter(Boolean).join(" ") };
}
