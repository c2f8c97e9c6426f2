import { dig, isObject, type JsonObject, objectsIn } from "../../base/json/object.ts";

/** Only Anthropic and Bedrock leave cached tokens out of the input's, and only they have these fields. */
const CACHED_APART = [
  "cache_creation_input_tokens",
  "cache_read_input_tokens",
  "cacheWriteInputTokens",
  "cacheReadInputTokens",
];

const numberIn = (value: unknown): number | undefined =>
  typeof value === "number" && Number.isFinite(value) && value >= 0 ? value : undefined;

/** Whether `promptTokens` leaves out the rounds of tools that the provider ran. Gemini counts those apart. */
export const isFirstRound = (usage: JsonObject): boolean =>
  objectsIn(usage.iterations).some(({ type }) => type === "message") ||
  (usage.promptTokenCount ?? usage.prompt_token_count) !== undefined;

/** The whole prompt's size in any provider's usage object, cached tokens included and counted once. */
export function promptTokens(reported: unknown): number | undefined {
  if (!isObject(reported)) return undefined;
  // With server tools, Anthropic's totals add up several calls. The first saw the request as it was sent.
  const usage = objectsIn(reported.iterations).find(({ type }) => type === "message") ?? reported;
  const total = numberIn(
    usage.prompt_tokens ??
      usage.promptTokens ??
      usage.promptTokenCount ??
      usage.prompt_token_count ??
      usage.prompt_eval_count ??
      dig(usage, "inputTokens", "total"),
  );
  const input = numberIn(usage.inputTokens ?? usage.input_tokens);
  if (total !== undefined || input === undefined) return total;
  return CACHED_APART.reduce((sum, field) => sum + (numberIn(usage[field]) ?? 0), input);
}
