// The calls that could see a text, and where in the request it was.
import type { Stay } from "../../run.ts";
import { valueFinder } from "../../values.ts";
import type { PageEntry } from "../page-data.ts";
import { entryAt, leadingStays, sentTexts, type View } from "./view.ts";

export type Span = Pick<Stay, "from" | "until">;

export interface Sightings {
  /** The entries whose original holds the text. */
  indexes: number[];
  /** The first call whose history held it, or -1. */
  first: number;
  /** Both lists are in order, and their spans do not touch. */
  visible: Span[];
  /** In an entry, or in what came back beside one. */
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

/** A value that an action used is found by the rule of "served", so that the two agree. Other text is found loosely. */
function finderOf({ conversation }: View, query: string): (text: string) => boolean {
  // Tool arguments and results are often JSON, where a quote or backslash is escaped.
  const forms = [query, JSON.stringify(query).slice(1, -1)].map((form) => form.replace(/[^\w\s]/g, "\\$&"));
  const pattern = new RegExp(forms.join("|"), "i");
  if (!conversation.calls.some(({ needs }) => needs.includes(query))) return (text) => pattern.test(text);
  const find = valueFinder([query]);
  return (text) => (text.includes(query) || text.includes("\\u")) && find(text).length > 0;
}

export function sightingsOf(view: View, query: string): Sightings {
  const { conversation, result } = view;
  const holds = finderOf(view, query);
  // Providers hide old reasoning from the model.
  const shows = (entry: PageEntry, edits?: Stay["edits"]): boolean =>
    sentTexts(entry, { edits }).some(
      (text, i) => text !== null && entry.pieces[i]?.kind !== "reasoning" && holds(text),
    );
  const holders = conversation.entries.map((entry) => shows(entry));
  const indexes = [...holders.keys()].filter((index) => holders[index]);

  const inPolicy = conversation.policy.some(({ text }) => holds(text));
  const inEntries = merged([
    ...(inPolicy ? [{ from: 0, until: conversation.calls.length }] : []),
    ...[...leadingStays(view), ...result.stays].filter((stay) =>
      stay.edits ? shows(entryAt(view, stay.index), stay.edits) : holders[stay.index],
    ),
    ...result.returns.filter(({ text }) => holds(text)),
  ]);
  return {
    indexes,
    first: inPolicy ? 0 : conversation.calls.findIndex(({ length }) => length > (indexes[0] ?? length)),
    visible: merged([...inEntries, ...result.digests.filter(({ text }) => holds(text))]),
    inEntries,
  };
}
