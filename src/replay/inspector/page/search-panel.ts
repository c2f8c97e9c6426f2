import { grouped } from "../../../text/grouped.ts";
import { button, type Child, element, paragraph } from "./dom.ts";
import { foldedList } from "./list.ts";
import { entryRow } from "./rows.ts";
import type { Sightings, Span } from "./search.ts";
import { covers, lengthAt, staysAt, type View } from "./view.ts";
import { rangeName } from "./window-panel.ts";

function spanLine(view: View, { from, until }: Span, { inEntries }: Sightings): HTMLElement {
  const link = (call: number): HTMLElement => button(`call ${grouped(call + 1)}`, () => view.pick(call));
  const digestOnly = Math.max(from, inEntries.findLast((span) => span.from < until)?.until ?? from);
  const parts: Child[] = ["Visible from ", link(from)];
  if (digestOnly < until) parts.push(", and only in the digest from ", link(digestOnly));
  if (until < view.conversation.calls.length)
    parts.push(". ", element("strong", {}, "It left the window at "), link(until), ".");
  else parts.push(". It is still there at the last call.");
  return paragraph(...parts);
}

/** When the text came and went. It is the same for every call. */
export function searchHistory(view: View, sightings: Sightings): HTMLElement[] {
  const { indexes, first, visible } = sightings;
  if (indexes.length === 0 && visible.length === 0) return [paragraph("No entry holds this text.")];
  if (first < 0 && visible.length === 0)
    return [paragraph("It is only in the model's last output, which no call sent.")];
  const missed =
    first >= 0 && first < (visible[0]?.from ?? Number.POSITIVE_INFINITY)
      ? [
          paragraph(
            "It arrived for ",
            button(`call ${grouped(first + 1)}`, () => view.pick(first)),
            ", and was left out at once.",
          ),
        ]
      : [];
  const nameOf = (spans: readonly Span[]): string =>
    `calls ${grouped((spans[0]?.from ?? 0) + 1)} to ${grouped(spans.at(-1)?.until ?? 0)}`;
  return [...missed, ...foldedList(visible, (span) => spanLine(view, span, sightings), nameOf)];
}

/** Where the text stands at the picked call. */
export function searchAtCall(view: View, { indexes, visible, inEntries }: Sightings): HTMLElement[] {
  const { call } = view;
  if (indexes.length === 0) return [];
  const [stays, length] = [staysAt(view, call), lengthAt(view, call)];
  const within = (spans: readonly Span[]): boolean => spans.some((span) => covers(span, call));
  const state = within(inEntries) ? "visible" : within(visible) ? "visible in the digest" : "not visible";
  const earlier = indexes.filter((index) => index < length);
  const holders = earlier.length === 1 ? "1 entry holds" : `${grouped(earlier.length)} entries hold`;
  return [
    paragraph(`At call ${grouped(call + 1)} it is `, element("strong", {}, state), `. So far, ${holders} it.`),
    ...foldedList(earlier, (index) => entryRow(view, index, stays.get(index)), rangeName),
  ];
}
