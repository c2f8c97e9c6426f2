import { tally } from "../clips/readers/lines.ts";
import type { Piece } from "../formats/index.ts";
import { TOOLS } from "../outline/conventions.ts";
import type { DigestDraft } from "./draft.ts";
import { invocationOf } from "./invocation.ts";

const MOST_NAMED_TOOLS = 8;

/** Counts the calls that have no line, so that the listed ones are not taken for all. It says nothing of how they ended. */
export function unlistedCalls({ events, timeline }: DigestDraft): string {
  const unlisted = events.filter(
    (event) => event.kind === "action" && event.sent === null && !timeline.isListed(event),
  );
  const calls = new Map(unlisted.map(({ piece }) => [piece.name, piece]));
  const tools = [...tally(unlisted.map(({ piece }) => piece.name))]
    .filter(([name = ""]) => !TOOLS.lookUp.test(name))
    .sort((a, b) => b[1] - a[1])
    .slice(0, MOST_NAMED_TOOLS);
  const named = tools.map(([name, count]) => `${invocationOf(calls.get(name) as Piece).tool} ×${count}`);
  const others = tools.reduce((left, [, count]) => left - count, unlisted.length);
  if (others > 0) named.push(named.length > 0 ? `${others} more` : String(others));
  return named.length > 0 ? `Unlisted calls: ${named.join(", ")}` : "";
}
