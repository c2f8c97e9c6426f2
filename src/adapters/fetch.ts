import { printFault } from "../base/observers.ts";
import { checkCallback } from "../base/option-checks.ts";
import type { Format } from "../core/formats/index.ts";
import { edit } from "./http/edit.ts";
import { headersOf, Relay } from "./http/relay.ts";
import { routeOf } from "./http/route.ts";
import { watchReply } from "./http/watch-reply.ts";
import { type KeepReply, replyKeeper } from "./keep-reply.ts";
import { type AdapterOptions, checkAdapterOptions } from "./packer.ts";

export interface FetchOptions extends AdapterOptions {
  /** What sends the packed request. Default: the global `fetch`. */
  fetch?: typeof fetch | undefined;
}

function watched({ body, headers }: Response, format: Format, keep: KeepReply): ReadableStream<Uint8Array> | null {
  if (!body) return null;
  const reader = body.getReader();
  const source = {
    [Symbol.asyncIterator]: () => ({ next: () => reader.read() as Promise<IteratorResult<Uint8Array>> }),
  };
  const chunks = watchReply(source, headers.get("content-type") ?? "", format, keep);
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: (reason) => reader.cancel(reason),
  });
}

/** A `fetch` for the OpenAI, Anthropic and Google clients that packs each request, and retries one that still overflows. */
export function holdall(given: FetchOptions = {}): typeof fetch {
  checkAdapterOptions(given, ["fetch"]);
  const { fetch: own, ...options } = given;
  checkCallback("fetch", own);
  const relay = new Relay();
  // Clients hide the headers that tell of a fault, and would take a throw for a lost connection and try again.
  const onFault = (error: unknown): void => printFault(relay, "after a fault, the request is sent unpacked", error);

  return async (input, init) => {
    const send = own ?? globalThis.fetch;
    const request = input instanceof Request ? input : undefined;
    const url = new URL(request?.url ?? String(input), "http://relative");
    const route = routeOf(init?.method ?? request?.method ?? "GET", url.pathname);
    const source = init?.body ?? (route && request?.clone().body);
    // A caller's stream can be read only once.
    if (!route || !source || init?.body instanceof ReadableStream) return send(input, init);

    const original = new Uint8Array(await new Response(source).arrayBuffer());
    const relayed = await relay.run<Response, Uint8Array>({
      route,
      caller: url.origin,
      edit: (attempt) => edit({ ...attempt, body: original }, options, onFault),
      send(body) {
        if (!body) return send(request?.clone() ?? input, init);
        const headers = new Headers(init?.headers ?? request?.headers);
        headers.delete("content-length");
        return send(input, { ...init, headers, body: new TextDecoder().decode(body) });
      },
      startOf: async (reply, length) => (await reply.clone().text()).slice(0, length),
      discard: (reply) => void reply.body?.cancel(),
    });

    const { result } = relayed;
    if ("error" in result) return Response.json(result.error, { status: 400, headers: headersOf(relayed) });
    const { reply, isAccepted } = result;
    const headers = new Headers([...reply.headers, ...Object.entries(headersOf(relayed))]);
    const body =
      options.session && isAccepted && "after" in relayed.edit
        ? watched(reply, route.format, replyKeeper(options.session, relayed.edit.mark))
        : reply.body;
    return Object.defineProperty(
      new Response(body, { status: reply.status, statusText: reply.statusText, headers }),
      "url",
      { value: reply.url },
    );
  };
}
