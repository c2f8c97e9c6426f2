// What a conversation pays for its tools' definitions, for `count` and `replay`.
import { counted, grouped } from "../../base/text/grouped.ts";
import type { Conversation } from "../../core/outline/conversation.ts";
import { offerOf } from "../../core/tools/offer.ts";

/** Both commands print it as JSON, so its fields are public. */
export function toolUseOf(conversation: Conversation, budget = Number.MAX_SAFE_INTEGER) {
  const { outlines, preamble } = conversation;
  const names = [...preamble.ofTool.keys()];
  if (names.length === 0) return undefined;
  const called = new Set(outlines.flatMap(({ pieces }) => pieces.map(({ kind, name }) => kind === "call" && name)));
  const offer = offerOf(conversation, true, budget);
  const found = names.filter((name) => called.has(name) && offer?.waits(name));
  const loaded = found.reduce((sum, name) => sum + (preamble.ofTool.get(name) ?? 0), 0);
  return {
    count: names.length,
    /** In every request. */
    tokens: preamble.tools,
    neverCalled: names.filter((name) => !called.has(name)).length,
    /** What the `tools` option saves in a request in which every tool that was called is loaded. */
    savedTokens: Math.max(0, (offer?.savedTokens ?? 0) - loaded),
  };
}

type ToolUse = NonNullable<ReturnType<typeof toolUseOf>>;

export const toolUseText = ({ count, tokens, neverCalled, savedTokens }: ToolUse): string =>
  `tools: ${grouped(tokens)} tokens of every request define ${counted(count, "tool")}, and ${grouped(neverCalled)} ${neverCalled === 1 ? "was" : "were"} never called.` +
  (savedTokens > 0 ? ` The tools option, or --tools, would save ${grouped(savedTokens)} of those tokens.` : "");
