import { calcPrice } from "@pydantic/genai-prices";
import { vendorName } from "../../core/tokens/model-window.ts";
import type { ReplayedCall } from "./run.ts";

/** The US dollars that a call's input costs. */
export type Price = (call: Pick<ReplayedCall, "tokens" | "cached">) => number;

/** The vendor's list prices, with its tiers for long requests. Tokens that miss the cache are written to it. */
export function priceOf(model: string | undefined): Price | undefined {
  const name = vendorName(model ?? "");
  const listed = name ? calcPrice({}, name) : undefined;
  if (listed?.model_price.input_mtok === undefined) return undefined;
  // Finding the model takes far longer than pricing a call.
  const provider = { ...listed.provider, models: [{ ...listed.model, prices: listed.model_price }] };
  return ({ tokens, cached }) => {
    const usage = { input_tokens: tokens, cache_read_tokens: cached, cache_write_tokens: tokens - cached };
    return calcPrice(usage, name, { provider })?.input_price ?? 0;
  };
}

/** The US dollars of one request and its answer, with no cache. */
export function uncachedPrice(model: string, inputTokens: number, outputTokens: number): number | undefined {
  const listed = calcPrice({ input_tokens: inputTokens, output_tokens: outputTokens }, vendorName(model));
  return listed?.model_price.input_mtok === undefined ? undefined : listed.total_price;
}
