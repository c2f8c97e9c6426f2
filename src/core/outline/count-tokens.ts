import { type CountOptions, readConversation, totalTokens } from "./conversation.ts";

/** The input tokens of a request or a list of entries: system text, tools, output schema, media and reasoning. */
export function countTokens(request: object, options: CountOptions): number {
  return totalTokens(readConversation(request, options));
}
