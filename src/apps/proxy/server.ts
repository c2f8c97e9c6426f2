import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { Relay } from "../../adapters/http/relay.ts";
import { routeOf } from "../../adapters/http/route.ts";
import { HoldallError, messageOf } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json/object.ts";
import { endpointOf } from "../../core/formats/index.ts";
import { createBodyReader } from "./body.ts";
import type { EditorSettings } from "./editor.ts";
import { type Forwarder, forward, sendJson } from "./forward.ts";
import { isLoopback, refuseWebPages, requireToken } from "./guards.ts";
import { openLanes } from "./lanes.ts";
import { MOST_CONNECTIONS, MOST_REQUESTS, RETRY_AFTER_SECONDS } from "./limits.ts";
import { busy, Refusal } from "./refusal.ts";
import { createUpstream } from "./upstream.ts";

export interface ProxyOptions extends EditorSettings {
  upstream: URL;
  host: string;
  port: number;
  token: string | undefined;
  maxBodyBytes: number;
  log(line: JsonObject): void;
}

export interface RunningProxy {
  origin: string;
  /** Takes no new requests, and gives those under way time to finish. */
  stop(): Promise<void>;
}

const HEALTH_PATH = "/holdall/health";
const GRACE_MS = 30_000;
/** Longer than clients and load balancers keep an idle connection. */
const KEEP_ALIVE_MS = 75_000;

/** It holds no query, header or text of the caller's, any of which may be a key. */
function logLine(request: IncomingMessage, response: ServerResponse, path: string, started: number): JsonObject {
  const header = (name: string): string | undefined => response.getHeader(`holdall-${name}`)?.toString();
  const figure = (name: string): number | undefined => (header(name) === undefined ? undefined : Number(header(name)));
  return {
    time: new Date().toISOString(),
    method: request.method,
    path: path.slice(0, 200),
    status: response.headersSent ? response.statusCode : undefined,
    completed: response.writableFinished,
    ms: Math.round(performance.now() - started),
    holdall: header("status"),
    reason: header("reason"),
    before: figure("tokens-before"),
    after: figure("tokens-after"),
    cut: header("cut") && header("cut") === "true",
    retries: figure("retries"),
    warnings: header("warnings"),
  };
}

async function handle(
  forwarder: Forwarder,
  { token, log }: ProxyOptions,
  request: IncomingMessage,
  response: ServerResponse,
  isOverloaded: boolean,
): Promise<void> {
  const started = performance.now();
  const isPath = request.url?.startsWith("/") === true;
  // Parsing resolves any "..", so no path climbs out of the upstream's.
  const url = new URL(`http://proxy${isPath ? request.url : "/"}`);
  const route = routeOf(request.method ?? "", url.pathname);
  response.once("close", () => log(logLine(request, response, url.pathname, started)));
  try {
    if (!isPath) throw new Refusal(400, "this is no forward proxy. Use its address as the client's base URL.");
    // A load balancer's check has no token, and learns nothing.
    if (url.pathname === HEALTH_PATH) return sendJson(response, 200, { status: "ok" });
    refuseWebPages(request.headers, token !== undefined);
    requireToken(request.headers, token);
    if (/websocket/i.test(request.headers.upgrade ?? ""))
      throw new Refusal(426, "WebSockets are not relayed. Use HTTP.");
    if (isOverloaded) throw busy();
    await forward(forwarder, { request, response, url, route });
  } catch (error) {
    // A reply that broke off must not look complete.
    if (response.headersSent || response.destroyed) return void response.destroy();
    const { status, message } =
      error instanceof Refusal ? error : new Refusal(502, "the exchange with the upstream broke off.");
    response.setHeader("holdall-status", "refused");
    if (status === 503) response.setHeader("retry-after", RETRY_AFTER_SECONDS);
    sendJson(response, status, endpointOf(route?.format).errorBody(status, message));
    // The client reads the answer only if it can finish sending.
    request.resume();
  }
}

export async function startProxy(options: ProxyOptions): Promise<RunningProxy> {
  const { host, port, token, pack, engine, maxBodyBytes } = options;
  if (!isLoopback(host) && !token)
    throw new HoldallError(
      "INVALID_OPTIONS",
      `Listening on ${host} needs a token. Set HOLDALL_TOKEN, and have clients send it as holdall-token.`,
    );
  const lanes = await openLanes({ pack, engine }, maxBodyBytes);
  const upstream = createUpstream(options.upstream);
  const readBody = createBodyReader(maxBodyBytes);
  const forwarder: Forwarder = { upstream, lanes, readBody, relay: new Relay(), hasStore: engine !== undefined };
  const underWay = new Set<ServerResponse>();
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    const { socket } = request;
    // Node does not tell a response that its client has left while it is queued behind another on the connection.
    const onLeft = (): void => void setImmediate(() => underWay.has(response) && response.destroy().emit("close"));
    socket.once("close", onLeft);
    underWay.add(response);
    response.once("close", () => {
      underWay.delete(response);
      socket.off("close", onLeft);
    });
    void handle(forwarder, options, request, response, underWay.size > MOST_REQUESTS);
  });
  server.maxConnections = MOST_CONNECTIONS;
  // Node does not count a connection that has sent nothing yet as idle.
  const silent = new Set<Socket>();
  server.on("connection", (socket) => silent.add(socket.once("close", () => silent.delete(socket))));
  server.on("request", ({ socket }) => silent.delete(socket));
  try {
    await once(server.listen(port, host), "listening");
  } catch (cause) {
    await lanes.close();
    throw new HoldallError("INVALID_OPTIONS", `Cannot listen: ${messageOf(cause)}. Choose another --port or --host.`, {
      cause,
    });
  }

  const bound = server.address() as AddressInfo;
  return {
    origin: `http://${bound.family === "IPv6" ? `[${bound.address}]` : bound.address}:${bound.port}`,
    async stop() {
      for (const socket of silent) socket.destroy();
      const timers = [
        setInterval(() => server.closeIdleConnections(), 50),
        setTimeout(() => server.closeAllConnections(), GRACE_MS),
      ];
      await once(server.close(), "close");
      for (const timer of timers) clearTimeout(timer);
      upstream.close();
      await lanes.close();
    },
  };
}
