// The view, as the part of the address after "#", so that a reload, a link and Back all keep it.
import { type Budget, POLICIES, type Policy } from "../../run.ts";
import type { PageIndex } from "../inspector.ts";

const MOST_SEARCH_LENGTH = 500;

export interface Place {
  /** Its name. */
  conversation: string;
  budget: Budget;
  policy: Policy;
  /** From 0. */
  call: number;
  search: string;
}

/** What an address leaves open is undefined. */
export type Wish = { [Part in keyof Place]?: Place[Part] | undefined };

/** The parts of the address that this page has, and the others as they were written. */
export function readAddress({ conversations, totals }: PageIndex): { wish: Wish; unknown: string[] } {
  const fields = new URLSearchParams(location.hash.slice(1));
  const unknown: string[] = [];

  function chosen<Choice>(field: string, choices: readonly Choice[]): Choice | undefined {
    const text = fields.get(field);
    const choice = choices.find((each) => String(each).toWellFormed() === text);
    if (text !== null && choice === undefined) unknown.push(`${field} "${text}"`);
    return choice;
  }

  const names = conversations.map(({ name }) => name);
  const budgets = totals.map(({ budget }) => budget);
  const number = Number.parseInt(fields.get("call") ?? "", 10);
  const wish = {
    conversation: chosen("conversation", names),
    budget: chosen("budget", budgets),
    policy: chosen("policy", POLICIES),
    call: Number.isNaN(number) ? undefined : number - 1,
    search: fields.get("search")?.slice(0, MOST_SEARCH_LENGTH),
  };
  return { wish, unknown };
}

/** `replaces` leaves no step for Back. */
export function writeAddress({ conversation, budget, policy, call, search }: Place, replaces: boolean): void {
  const fields = new URLSearchParams({ conversation, budget: String(budget), policy, call: String(call + 1) });
  if (search) fields.set("search", search);
  const hash = `#${fields}`;
  if (hash !== location.hash) history[replaces ? "replaceState" : "pushState"](null, "", hash);
}
