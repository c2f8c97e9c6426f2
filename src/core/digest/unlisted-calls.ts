import type { Piece } from "../formats/index.ts";
import { TOOLS } from "../outline/conventions.ts";
import type { DigestDraft } from "./draft.ts";
import { invocationOf } from "./invocation.ts";

const MOST_NAMED_TOOLS = 8;

/** Counts the calls that have no line, so that the listed ones are not taken for all. It says nothing of how they ended. */
export function unlistedCalls({ events, timeline }: DigestDraft): string {
  const byTool = new Map<string | undefined, { call: Piece; count: number }>();
  let total = 0;
  for (const event of events) {
    if (event.kind !== "action" || event.sent !== null || timeline.isListed(event)) continue;
    const tool = byTool.get(event.piece.name);
    if (tool) tool.count++;
    else byTool.set(event.piece.name, { call: event.piece, count: 1 });
    total++;
  }
  const tools = [...byTool.values()]
    .filter(({ call }) => !TOOLS.lookUp.test(call.name ?? ""))
    .sort((a, b) => b.count - a.count)
    .slice(0, MOST_NAMED_TOOLS);
  const named = tools.map(({ call, count }) => `${invocationOf(call).tool} ×${count}`);
  const others = tools.reduce((left, { count }) => left - count, total);
  if (others > 0) named.push(named.length > 0 ? `${others} more` : String(others));
  return named.length > 0 ? `Unlisted calls: ${named.join(", ")}` : "";
}
