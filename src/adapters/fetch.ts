import { checkCallback } from "../base/option-checks.ts";
import { createPackingFetch } from "./http/packing-fetch.ts";
import { type AdapterOptions, checkAdapterOptions } from "./packer.ts";

export { bedrockPlugin } from "./http/bedrock-plugin.ts";

export interface FetchOptions extends AdapterOptions {
  /** What sends the packed request. Default: the global `fetch`. */
  fetch?: typeof fetch | undefined;
}

/** A `fetch` for the OpenAI, Anthropic, Google and Ollama clients that packs each request, and retries one that still overflows. */
export function holdall(given: FetchOptions = {}): typeof fetch {
  checkAdapterOptions(given, ["fetch"]);
  const { fetch: own, ...options } = given;
  checkCallback("fetch", own);
  const packingFetch = createPackingFetch(options);
  return (input, init) => packingFetch(input, init, own ?? globalThis.fetch);
}

/**
 * Does what `holdall` does, as an element of the `middleware` of any Anthropic client. The Bedrock client signs a request
 * after its middleware and before its `fetch`, so only this can pack for it.
 */
export function anthropicMiddleware(
  options: AdapterOptions = {},
): <Sent extends { url: string; headers: Headers }>(
  request: Sent,
  next: (request: Sent) => Promise<Response>,
) => Promise<Response> {
  checkAdapterOptions(options);
  const packingFetch = createPackingFetch(options);
  return (request, next) => packingFetch(request.url, request, (_url, init) => next({ ...request, ...init }));
}
