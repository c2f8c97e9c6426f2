// One request, from its body to the last byte of its reply.
import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { headersOf, type Relay } from "../../adapters/http/relay.ts";
import type { Route } from "../../adapters/http/route.ts";
import { type RecordUsage, watchUsage } from "../../adapters/http/watch-usage.ts";
import { decompressed, readBody, readUpTo } from "./body.ts";
import type { Editor } from "./editor.ts";
import { callerOf, sessionOf } from "./guards.ts";
import { endToEnd, type Upstream } from "./upstream.ts";

export interface Forwarder {
  upstream: Upstream;
  editor: Editor;
  relay: Relay;
  hasStore: boolean;
  maxBodyBytes: number;
}

export interface Incoming {
  request: IncomingMessage;
  response: ServerResponse;
  url: URL;
  route: Route | undefined;
}

/** A reply, with the start of its body if that has been read. */
interface Reply {
  status: number;
  message: IncomingMessage;
  start: Buffer[];
}

export function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

async function startOf(reply: Reply, length: number): Promise<string> {
  reply.start = (await readUpTo(reply.message, length)).chunks;
  return Buffer.concat(reply.start).toString();
}

async function passOn(
  { status, message, start }: Reply,
  response: ServerResponse,
  record?: RecordUsage,
): Promise<void> {
  response.writeHead(status, endToEnd(message.headers));
  // A stream's first event may be long in coming.
  if (message.headers["content-length"] === undefined) response.flushHeaders();
  for (const chunk of start) response.write(chunk);
  if (message.readableEnded) response.end();
  else await pipeline(record ? watchUsage(message, message.headers["content-type"] ?? "", record) : message, response);
}

export async function forward(
  { upstream, editor, relay, hasStore, maxBodyBytes }: Forwarder,
  { request, response, url, route }: Incoming,
): Promise<void> {
  const leaving = new AbortController();
  response.once("close", () => response.writableFinished || leaving.abort());
  const caller = callerOf(request.headers, url);
  const session = route && hasStore ? sessionOf(request.headers, caller) : undefined;
  const original = await readBody(request, maxBodyBytes);

  async function send(edited: Uint8Array | undefined): Promise<Reply> {
    const headers = endToEnd(request.headers);
    // Errors and usage must be readable.
    if (route) headers["accept-encoding"] = "identity";
    if (edited) delete headers["content-encoding"];
    const message = await upstream.send(request.method ?? "GET", url, headers, edited ?? original, leaving.signal);
    return { status: message.statusCode ?? 502, message, start: [] };
  }
  if (!route) return passOn(await send(undefined), response);

  const relayed = await relay.run<Reply>({
    route,
    body: await decompressed(original, request.headers["content-encoding"], maxBodyBytes),
    caller,
    edit: (job) => editor.edit(job, session),
    send,
    startOf,
    discard: ({ message }) => message.destroy(),
  });
  for (const [name, value] of Object.entries(headersOf(relayed))) response.setHeader(name, value);
  if (session) response.setHeader("holdall-user", session.user);
  const { result, edit } = relayed;
  if ("error" in result) return sendJson(response, 400, result.error);
  if (!session || !result.isAccepted || !("after" in edit)) return passOn(result.reply, response);
  return passOn(result.reply, response, (usage) => editor.recordUsage(session, usage));
}
