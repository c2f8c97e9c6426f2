// One request, from its body to the last byte of its reply: through to the upstream, or to the HTTP API in an editor.
import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import type { Dispatcher } from "undici";
import { type Attempt, type BodyEdit, failedEdit } from "../../adapters/http/edit.ts";
import { headersOf, noLessons, type Relay, type Relayed } from "../../adapters/http/relay.ts";
import type { Route } from "../../adapters/http/route.ts";
import { type ReplyListener, watchReply } from "../../adapters/http/watch-reply.ts";
import type { JsonObject } from "../../base/json/object.ts";
import { reportedUsage } from "../../core/formats/index.ts";
import { type BodyReader, chunksOf } from "./body.ts";
import type { Bytes } from "./bytes.ts";
import type { Call } from "./call.ts";
import { type Caller, userHeaderOf } from "./caller.ts";
import type { Lanes } from "./lanes.ts";
import { PATIENCE_MS } from "./limits.ts";
import { overridesIn } from "./options.ts";
import { Refusal } from "./refusal.ts";
import { type Destination, endToEnd, type Reply, sendUpstream } from "./upstream.ts";

export interface Forwarder {
  dispatcher: Dispatcher;
  lanes: Lanes;
  relay: Relay;
  bodyReader: BodyReader;
  /** Sees each request that the provider accepted, as the client sent it, and returns what hears its reply. */
  onAccepted?: ((accepted: Accepted) => ReplyListener) | undefined;
}

export interface Accepted {
  route: Route;
  /** Valid only during the call. */
  body: Uint8Array;
  encoding: string | undefined;
  /** To the client. */
  response: ServerResponse;
}

interface Incoming {
  request: IncomingMessage;
  response: ServerResponse;
  route: Route | undefined;
  caller: Caller;
  call: Call;
  /** Aborts when the client has left or has its answer, so that nothing is still done for it. */
  signal: AbortSignal;
}

export function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

async function startOf(reply: Reply, length: number): Promise<string> {
  let size = 0;
  for await (const chunk of chunksOf(reply.body)) {
    reply.start.push(chunk);
    size += chunk.length;
    if (size > length) break;
  }
  return Buffer.concat(reply.start).toString();
}

async function passOn(
  { status, headers, body, start }: Reply,
  response: ServerResponse,
  watched: AsyncIterable<Uint8Array> = body,
): Promise<void> {
  response.writeHead(status, endToEnd(headers));
  // A stream's first event may be long in coming. Unlike flushHeaders, this keeps the headers' bytes as they are.
  if (headers["content-length"] === undefined) response.write(new Uint8Array());
  for (const chunk of start) response.write(chunk);
  if (body.readableEnded) response.end();
  else await pipeline(watched, response);
}

function usageListener(call: Call): ReplyListener {
  const known: JsonObject = {};
  return {
    onUsage(usage) {
      // A later event may leave a figure out, or give null or 0 in its place.
      for (const [name, figure] of Object.entries(usage)) known[name] = figure || (known[name] ?? figure);
      call.usage = reportedUsage(known);
    },
  };
}

/** The request's bodies are released as soon as the final reply has begun. */
export async function forward(
  { dispatcher, lanes, relay, bodyReader, onAccepted }: Forwarder,
  { request, response, route, caller, call, signal }: Incoming,
  destination: Destination,
): Promise<void> {
  const { user, session, child } = caller;
  // With a default user, a forgotten header would pool everybody's memory.
  if (route && (user || session || child) && !(user && session))
    throw new Refusal(400, "send both holdall-user and holdall-session, or neither.");
  const asked = request.headers["holdall-options"];
  const overrides = asked === undefined ? {} : await overridesIn(String(asked), Boolean(session) || call.isDryRun);
  const arrival = await bodyReader.read(request, signal);
  const { body: original, encoding } = arrival;
  const bodies = [original];
  const { method = "GET" } = request;

  async function edit(attempt: Attempt): Promise<BodyEdit<Bytes>> {
    const started = performance.now();
    try {
      const { result, body } = await lanes.perform({ kind: "edit", attempt, caller, overrides }, arrival);
      bodies.push(body);
      return { ...(result as BodyEdit<never>), ...(body.length > 0 && { body }) } as BodyEdit<Bytes>;
    } catch (error) {
      if (!call.isDryRun && (error instanceof Refusal || signal.aborted)) throw error;
      return failedEdit(error, Boolean(session));
    } finally {
      call.packMs += performance.now() - started;
    }
  }

  let sentBytes = 0;
  const bytesOf = (): number => sentBytes;
  function send({ body: edited }: { body?: Bytes | undefined } = {}): Promise<Reply> {
    sentBytes = (edited ?? original).length;
    const headers = endToEnd(request.headers);
    // Errors and usage must be readable.
    if (route && !route.isSigned && !call.isDryRun) headers["accept-encoding"] = "identity";
    if (edited) delete headers["content-encoding"];
    const sending = sendUpstream(dispatcher, destination, { method, headers, body: edited ?? original, signal });
    // Only the original can be needed again, so the others are freed as soon as they are written.
    (route ? edited : original)?.release();
    return sending;
  }

  /** Sends the original once, whatever the edit or the provider says. */
  async function rehearse(packed: Route): Promise<Relayed<Reply>> {
    const wouldBe = await edit({ route: packed, holder: caller.key, lessons: noLessons(), dropThinking: false });
    wouldBe.body?.release();
    const reply = await send();
    response.setHeader("holdall-dry-run", "true");
    return { result: { reply, isAccepted: reply.status < 300 }, edit: wouldBe, retries: 0 };
  }

  try {
    // The reply is not awaited in here, or the bodies would be kept until its end.
    if (!route) return passOn(await send(), response);
    const discard = ({ body }: Reply): void => void body.destroy();
    const relayed = call.isDryRun
      ? await rehearse(route)
      : await relay.run<Reply, Bytes>({ route, caller: caller.key, edit, send, bytesOf, startOf, discard });
    call.edit = relayed.edit;
    call.retries = relayed.retries;
    for (const [name, value] of Object.entries(headersOf(relayed))) response.setHeader(name, value);
    const { result, edit: last } = relayed;
    const listeners: ReplyListener[] = [{ onUsage: relayed.onUsage }, usageListener(call)];
    if (caller.session && "after" in last) {
      response.setHeader("holdall-user", userHeaderOf(caller));
      listeners.push({ keep: (facts) => lanes.keepReply(caller, last.mark, facts) });
    }
    if ("error" in result) return sendJson(response, result.status, result.error);
    if (!result.isAccepted) return passOn(result.reply, response);
    if (onAccepted) listeners.push(onAccepted({ route, body: original.view, encoding, response }));
    const { reply } = result;
    const type = String(reply.headers["content-type"]);
    return passOn(reply, response, watchReply(reply.body, type, route.format, listeners));
  } finally {
    for (const body of bodies) body.release();
  }
}

/** These POST routes change nothing, or nothing more the second time. */
const REPEATABLE = /\/(pack|recall|find-tools|search|prepare)$/;

export async function callApi(
  { bodyReader, lanes }: Forwarder,
  { request, response, caller, signal }: Incoming,
  url: URL,
): Promise<void> {
  if (request.headers["holdall-options"] !== undefined)
    throw new Refusal(400, "holdall-options is for proxied requests. Here, options go in the body.");
  const { method = "GET" } = request;
  const arrival = await bodyReader.read(request, signal);
  const sent = arrival.body;
  const isRepeatable = method === "GET" || (method === "POST" && REPEATABLE.test(url.pathname));
  const call = { method, url: url.href, hasBody: sent.length > 0, isRepeatable };
  const { result, body } = await lanes.perform({ kind: "api", call, caller }, arrival).finally(sent.release);
  const { status, headers } = result as { status: number; headers: Record<string, string> };
  const content = body.length > 0 && { "content-type": "application/json", "content-length": body.length };
  // The answer holds its room until it is sent, so a client that does not read it is dropped.
  response.setTimeout(PATIENCE_MS).once("close", body.release);
  response.writeHead(status, { ...headers, ...content }).end(body.view);
}
