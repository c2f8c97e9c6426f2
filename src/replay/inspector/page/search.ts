// The calls that could see a text, and where in the request it was.
import type { Stay } from "../../run.ts";
import { entryAt, leadingStays, sentTexts, type View } from "./view.ts";

export type Span = Pick<Stay, "from" | "until">;

export interface Sightings {
  /** The entries whose original holds the text. */
  indexes: number[];
  /** The first call whose history held it, or -1. */
  first: number;
  /** Both lists are in order, and their spans do not touch. */
  visible: Span[];
  inEntries: Span[];
}

function merged(spans: readonly Span[]): Span[] {
  const result: Span[] = [];
  for (const { from, until } of spans.toSorted((a, b) => a.from - b.from)) {
    const last = result.at(-1);
    if (last && from <= last.until) last.until = Math.max(last.until, until);
    else if (from < until) result.push({ from, until });
  }
  return result;
}

export function sightingsOf(view: View, query: string): Sightings {
  const { conversation, result } = view;
  // Tool arguments and results are often JSON, where a quote or backslash is escaped.
  const forms = [query, JSON.stringify(query).slice(1, -1)].map((form) => form.replace(/[^\w\s]/g, "\\$&"));
  const pattern = new RegExp(forms.join("|"), "i");
  const holds = (text: string | null): boolean => text !== null && pattern.test(text);
  const holders = conversation.entries.map(({ pieces }) => pieces.some(({ text }) => holds(text)));
  const indexes = [...holders.keys()].filter((index) => holders[index]);

  const inPolicy = conversation.policy.some(({ text }) => holds(text));
  const inEntries = merged([
    ...(inPolicy ? [{ from: 0, until: conversation.calls.length }] : []),
    ...[...leadingStays(view), ...result.stays].filter((stay) =>
      stay.edits ? sentTexts(entryAt(view, stay.index), stay).some(holds) : holders[stay.index],
    ),
  ]);
  return {
    indexes,
    first: inPolicy ? 0 : conversation.calls.findIndex(({ length }) => length > (indexes[0] ?? length)),
    visible: merged([...inEntries, ...result.digests.filter(({ text }) => holds(text))]),
    inEntries,
  };
}
