// Node's own client, unlike fetch, changes no header, follows no redirect, and waits as long as a model takes.
import http, { type IncomingHttpHeaders, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import https from "node:https";
import { pipeline } from "node:stream/promises";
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
export function endToEnd(headers: IncomingHttpHeaders): OutgoingHttpHeaders {
  const local = [...HOP_BY_HOP, "host", "expect", ...(headers.connection ?? "").toLowerCase().split(/ *, */)];
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !local.includes(name) && !name.startsWith("holdall-")),
  );
}

export type Upstream = ReturnType<typeof createUpstream>;

/** Where a request goes. */
export interface Destination {
  base: URL;
  /** Only its path and query are used. */
  url: URL;
}

export function createUpstream() {
  // Idle connections are dropped before servers usually do, so that a request seldom meets one that is closing.
  const keeping = { keepAlive: true, timeout: 4000, noDelay: true };
  const plain = { client: http, agent: new http.Agent(keeping) };
  const secure = { client: https, agent: new https.Agent(keeping) };

  /** A `/v1` that both the base and the path have is written once. */
  function send(
    method: string,
    { base, url }: Destination,
    headers: OutgoingHttpHeaders,
    body: Bytes,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    const { client, agent } = base.protocol === "https:" ? secure : plain;
    const prefix = base.pathname.replace(/\/+$/, "");
    const version = /\/v\d\w*$/.exec(prefix)?.[0];
    const path =
      prefix + (version && url.pathname.startsWith(`${version}/`) ? url.pathname.slice(version.length) : url.pathname);
    const length = body.length > 0 ? { "content-length": body.length } : {};
    const options = { method, path: path + url.search, headers: { ...headers, ...length }, agent, signal };
    return new Promise((resolve, reject) => {
      const fail = (error: Error): void =>
        reject(
          new Refusal(502, `the upstream could not be reached (${stringOr(dig(error, "code"), "no reason given")}).`),
        );
      const request = client.request(base, options, resolve).on("error", fail);
      body.lend((slices) => pipeline(slices, request)).catch(fail);
    });
  }

  function close(): void {
    plain.agent.destroy();
    secure.agent.destroy();
  }

  return { send, close };
}
