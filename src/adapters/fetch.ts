import { printFault } from "../base/observers.ts";
import { checkCallback } from "../base/option-checks.ts";
import { editorOf } from "./http/edit.ts";
import { headersOf, Relay } from "./http/relay.ts";
import { isSigned, routeOf, SIGNED_ADVICE } from "./http/route.ts";
import { watchedBody } from "./http/watch-reply.ts";
import { replyKeeper } from "./keep-reply.ts";
import { type AdapterOptions, checkAdapterOptions } from "./packer.ts";

export { bedrockPlugin } from "./http/bedrock-plugin.ts";

export interface FetchOptions extends AdapterOptions {
  /** What sends the packed request. Default: the global `fetch`. */
  fetch?: typeof fetch | undefined;
}

/** A `fetch` for the OpenAI, Anthropic, Google and Ollama clients that packs each request, and retries one that still overflows. */
export function holdall(given: FetchOptions = {}): typeof fetch {
  checkAdapterOptions(given, { fetch: checkCallback });
  const { fetch: own, ...options } = given;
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

type Input = Parameters<typeof fetch>[0];

/** `fetch`, with what sends the request as a further argument. */
type PackingFetch = (input: Input, init: RequestInit | undefined, send: typeof fetch) => Promise<Response>;

/** Takes options that have been checked. What it learns from a provider's errors serves all its later calls. */
function createPackingFetch(options: AdapterOptions): PackingFetch {
  const relay = new Relay();

  return async (input, init, send) => {
    const request = input instanceof Request ? input : undefined;
    const url = new URL(request?.url ?? String(input), "http://relative");
    const route = routeOf(init?.method ?? request?.method ?? "GET", url.pathname);
    const source = init?.body ?? (route && request?.clone().body);
    if (!route || !source) return send(input, init);

    const ownHeaders = new Headers(init?.headers ?? request?.headers);
    route.isSigned = isSigned(ownHeaders.get("authorization"), url);
    const original = typeof source === "string" ? source : new Uint8Array(await new Response(source).arrayBuffer());
    // A caller's stream can be read only once, so its bytes are sent in its place.
    const isSpent = init?.body instanceof ReadableStream || Symbol.asyncIterator in Object(init?.body);
    const signal = init?.signal ?? request?.signal;
    const relayed = await relay.run<Response, string>({
      route,
      caller: url.origin,
      ...editorOf(original, options, signal),
      send({ body }) {
        signal?.throwIfAborted();
        if (!body) return send(request?.clone() ?? input, isSpent ? { ...init, body: original } : init);
        const headers = new Headers(ownHeaders);
        headers.delete("content-length");
        return send(input, { ...init, headers, body });
      },
      startOf: async (reply, length) => (await reply.clone().text()).slice(0, length),
      discard: (reply) => void reply.body?.cancel(),
    });

    const { result, edit, onUsage } = relayed;
    if ("error" in result) {
      // An abort ends a session's work as a failure, but the caller must see its own reason, and no status to retry.
      signal?.throwIfAborted();
      return Response.json(result.error, { status: result.status, headers: headersOf(relayed) });
    }
    if (route.isSigned) printFault(relay, "a request that is already signed for AWS is sent unpacked", SIGNED_ADVICE);
    const { reply, isAccepted } = result;
    const headers = new Headers([...reply.headers, ...Object.entries(headersOf(relayed))]);
    const keep = "after" in edit ? replyKeeper(options.session, edit.mark) : undefined;
    const body =
      reply.body && isAccepted && (keep || onUsage)
        ? watchedBody(reply.body, headers.get("content-type") ?? "", route.format, [{ keep, onUsage }])
        : reply.body;
    return Object.defineProperty(
      new Response(body, { status: reply.status, statusText: reply.statusText, headers }),
      "url",
      { value: reply.url },
    );
  };
}
