import { dig, isObject, objectsIn } from "../../base/json/object.ts";

const numberIn = (value: unknown): number | undefined =>
  typeof value === "number" && Number.isFinite(value) && value >= 0 ? value : undefined;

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
      dig(usage, "inputTokens", "total") ??
      usage.inputTokens,
  );
  const input = numberIn(usage.input_tokens);
  if (total !== undefined || input === undefined) return total;
  // Only Anthropic leaves cached tokens out of `input_tokens`, and only it has these fields.
  return input + (numberIn(usage.cache_creation_input_tokens) ?? 0) + (numberIn(usage.cache_read_input_tokens) ?? 0);
}
