// A dispatcher, unlike fetch, changes no header and follows no redirect.
import type { IncomingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";
import type { Dispatcher } from "undici";
import { HoldallError, messageOf } from "../../base/errors.ts";
import { dig, stringOr } from "../../base/json/object.ts";
import type { Bytes } from "./bytes.ts";
import { Refusal } from "./refusal.ts";

const HOP_BY_HOP = [
  "connection",
  "keep-alive",
  "proxy-authenticate",
  "proxy-authorization",
  "proxy-connection",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
];

/** The headers that are meant for the other end, and are not Holdall's own. */
export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const named = String(headers.connection ?? "").toLowerCase();
  const local = [...HOP_BY_HOP, "host", "expect", ...named.split(/ *, */)];
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !local.includes(name) && !name.startsWith("holdall-")),
  );
}

/** The message leaves the value out, since a mistaken one may hold a key. */
export function upstreamOf(text: string, source = "--upstream"): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search) return url;
  throw new HoldallError(
    "INVALID_OPTIONS",
    `${source} must be a URL such as https://api.openai.com, with no key or query in it.`,
  );
}

/** Where a request goes. */
export interface Destination {
  base: URL;
  /** Only its path and query are used. */
  url: URL;
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Readable;
  /** What has been read of the body so far. */
  start: Buffer[];
}

/** A `/v1` that both the base and the path have is written once. */
function pathOf({ base, url }: Destination): string {
  const prefix = base.pathname.replace(/\/+$/, "");
  const version = /\/v\d\w*$/.exec(prefix)?.[0];
  const isRepeated = version && url.pathname.startsWith(`${version}/`);
  return prefix + (isRepeated ? url.pathname.slice(version.length) : url.pathname) + url.search;
}

/** The dispatcher reads a header's bytes as UTF-8, and Node writes one byte for each character. */
const asBytes = (value: string): string =>
  /[\u0100-\uffff]/.test(value) ? Buffer.from(value).toString("latin1") : value;

/** TLS copies all that it is given at once, so a body is written in slices. */
const SLICE_BYTES = 256 * 1024;

/** The dispatcher asks for more once a full slice has left. The last may stay in its socket, so it is a copy. */
function* slicesOf(bytes: Uint8Array, onEnd: () => void): Generator<Uint8Array> {
  try {
    let at = 0;
    for (; at + SLICE_BYTES < bytes.length; at += SLICE_BYTES) yield bytes.subarray(at, at + SLICE_BYTES);
    yield bytes.slice(at);
  } finally {
    onEnd();
  }
}

export async function sendUpstream(
  dispatcher: Dispatcher,
  destination: Destination,
  { method, headers, body, signal }: { method: string; headers: IncomingHttpHeaders; body: Bytes; signal: AbortSignal },
): Promise<Reply> {
  const endLoan = body.lend();
  const hasBody = body.length > 0;
  if (!hasBody) endLoan();
  try {
    const reply = await dispatcher.request({
      origin: destination.base.origin,
      path: pathOf(destination),
      method: method as Dispatcher.HttpMethod,
      headers: { ...headers, ...(hasBody && { "content-length": String(body.length) }) },
      // The types leave out the iterables that it takes.
      body: hasBody ? (slicesOf(body.view, endLoan) as unknown as Readable) : null,
      signal,
      // A model takes as long as it takes.
      headersTimeout: 0,
      bodyTimeout: 0,
    });
    const fields = Object.entries(reply.headers).map(([name, value = ""]) => [
      name,
      Array.isArray(value) ? value.map(asBytes) : asBytes(value),
    ]);
    // Whoever reads the body next hears of its error.
    reply.body.on("error", () => {});
    return { status: reply.statusCode, headers: Object.fromEntries(fields), body: reply.body, start: [] };
  } catch (error) {
    endLoan();
    // A web proxy's refusal is told only in words.
    const [, status] = /^Proxy response \((\d+)\)/.exec(messageOf(error)) ?? [];
    const reason = status ? `the web proxy answered ${status}` : stringOr(dig(error, "code"), "no reason given");
    throw new Refusal(502, `the upstream could not be reached (${reason}).`);
  }
}
