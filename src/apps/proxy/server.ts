import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { Relay } from "../../adapters/http/relay.ts";
import { isSigned, routeOf } from "../../adapters/http/route.ts";
import { HoldallError, messageOf } from "../../base/errors.ts";
import { dig } from "../../base/json/object.ts";
import { printFault } from "../../base/observers.ts";
import { endpointOf } from "../../core/formats/index.ts";
import { Biller } from "./biller.ts";
import { createBodyReader } from "./body.ts";
import type { Call } from "./call.ts";
import { callerOf, isLoopback, refuseWebPages, requireToken, type Users } from "./caller.ts";
import { callApi, type Forwarder, forward, sendJson } from "./forward.ts";
import { Lanes } from "./lanes.ts";
import { MOST_CONNECTIONS, MOST_REQUESTS, RETRY_AFTER_SECONDS } from "./limits.ts";
import { createMetrics, type Metrics } from "./metrics.ts";
import type { EditorSettings } from "./options.ts";
import { busy, Refusal, refusalOf } from "./refusal.ts";
import type { Destination } from "./upstream.ts";
import { createDispatcher } from "./web-proxy.ts";

/** Picks the upstream by the start of the path. That start holds a secret, so it also stands in for the token. */
export type FindUpstream = (url: URL, headers: IncomingHttpHeaders) => Destination | undefined;

/** A route that the proxy answers itself. It decides who may call it. */
export type OwnRoute = (request: IncomingMessage, response: ServerResponse, lanes: Lanes) => Promise<void>;

export interface ProxyOptions extends EditorSettings, Pick<Forwarder, "onAccepted"> {
  /** With a function there is no HTTP API, and with nothing there is only that. */
  upstream: URL | FindUpstream | undefined;
  users: Users | undefined;
  /** By path. */
  ownRoutes?: ReadonlyMap<string, OwnRoute> | undefined;
  /** Every request is sent as it came. */
  isDryRun: boolean;
  host: string;
  port: number;
  token: string | undefined;
  maxBodyBytes: number;
  /** Called when a request has ended, however it did. */
  onCall(call: Call): void;
}

interface Serving extends Forwarder {
  metrics: Metrics;
  biller: Biller;
  options: ProxyOptions;
}

const HEALTH_PATH = "/holdall/health";
const METRICS_PATH = "/holdall/metrics";
/** A client whose base URL ends in a version puts that in front. */
const OWN_PATH = /^(\/+v\d\w*)?\/+holdall(\/|%2f|$)/i;
const GRACE_MS = 30_000;
/** Longer than clients and load balancers keep an idle connection. */
const KEEP_ALIVE_MS = 75_000;

async function handle(
  serving: Serving,
  request: IncomingMessage,
  response: ServerResponse,
  load: number,
): Promise<void> {
  const { metrics, biller, lanes, options } = serving;
  const { token, upstream } = options;
  const started = performance.now();
  const isPath = request.url?.startsWith("/") === true;
  // Parsing resolves any "..", so no path climbs out of the upstream's.
  const url = new URL(`http://proxy${isPath ? request.url : "/"}`);
  const hasSecretPaths = typeof upstream === "function";
  const destination = hasSecretPaths ? upstream(url, request.headers) : upstream && { base: upstream, url };
  const path = (destination?.url ?? url).pathname;
  const isOwn = OWN_PATH.test(path);
  const route = isOwn ? undefined : routeOf(request.method ?? "", path);
  if (route) route.isSigned = isSigned(request.headers.authorization, url);
  const ownRoute = options.ownRoutes?.get(url.pathname);
  const isDryRun = options.isDryRun && route !== undefined;
  const call: Call = {
    method: request.method,
    // What follows names a caller's sessions and collections.
    path: isOwn ? path.split("/", 4).join("/") : path,
    format: route?.format,
    isDryRun,
    packMs: 0,
    isComplete: false,
    ms: 0,
  };
  const closed = new AbortController();
  response.once("close", () => {
    closed.abort();
    call.httpStatus = response.headersSent ? response.statusCode : undefined;
    call.isComplete = response.writableFinished;
    call.ms = performance.now() - started;
    call.bill = biller.billOf(call);
    if (!isOwn) metrics.count(call);
    options.onCall(call);
  });
  try {
    if (!isPath) throw new Refusal(400, "this is no forward proxy. Use its address as the client's base URL.");
    // A load balancer's check has no token, and learns nothing.
    if (url.pathname === HEALTH_PATH) return sendJson(response, 200, { status: "ok" });
    refuseWebPages(request.headers, token !== undefined);
    if (ownRoute) return await ownRoute(request, response, lanes);
    if (!(hasSecretPaths && destination)) requireToken(request.headers, token);
    if (url.pathname === METRICS_PATH)
      return void response.setHeader("content-type", metrics.contentType).end(await metrics.text());
    if (hasSecretPaths && (isOwn || !destination))
      throw new Refusal(404, "this path is under none of the base URLs that the command was given.");
    if (/websocket/i.test(request.headers.upgrade ?? ""))
      throw new Refusal(426, "WebSockets are not relayed. Use HTTP.");
    if (load > MOST_REQUESTS) throw busy();
    const caller = callerOf(request.headers, url, options.engine && options.users);
    if (request.headers["holdall-session"] && !options.engine && !options.isDryRun)
      printFault(options, "holdall-session is ignored", "Sessions need --store.");
    const incoming = { request, response, route, caller, call, signal: closed.signal };
    if (isOwn) return await callApi(serving, incoming, url);
    if (!destination)
      throw new Refusal(404, "this server has no --upstream. GET /holdall/openapi.json lists its routes.");
    await forward(serving, incoming, destination);
  } catch (error) {
    // A reply that broke off must not look complete.
    if (response.headersSent || response.destroyed) return void response.destroy();
    const fault = isOwn
      ? new Refusal(500, `the call failed inside Holdall (${dig(error, "name")}).`)
      : new Refusal(502, "the exchange with the upstream broke off.");
    const { status, code, message } = refusalOf(error, fault);
    call.refusal = message;
    response.setHeader("holdall-status", "refused");
    if (status === 503) response.setHeader("retry-after", RETRY_AFTER_SECONDS);
    const body = isOwn ? { error: { code, message } } : endpointOf(route?.format).errorBody(status, message);
    sendJson(response, status, body);
    // The client reads the answer only if it can finish sending.
    request.resume();
  }
}

export async function startProxy(options: ProxyOptions) {
  const { host, port, token, pack, record, engine, maxBodyBytes, onAccepted } = options;
  if (!isLoopback(host) && !token)
    throw new HoldallError(
      "INVALID_OPTIONS",
      `Listening on ${host} needs a token. Set HOLDALL_TOKEN, and have clients send it as holdall-token.`,
    );
  const dispatcher = createDispatcher();
  const lanes = new Lanes({ pack, record, engine }, maxBodyBytes);
  await lanes.open();
  const bodyReader = createBodyReader(maxBodyBytes);
  const underWay = new Set<ServerResponse>();
  // The request for the metrics is not counted.
  const metrics = createMetrics(() => ({
    underWay: underWay.size - 1,
    room: bodyReader.waiting(),
    editor: lanes.waiting,
  }));
  const [relay, biller] = [new Relay(), new Biller()];
  const serving = { dispatcher, lanes, bodyReader, relay, onAccepted, metrics, biller, options };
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
    void handle(serving, request, response, underWay.size);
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
    /** Takes no new requests, and gives those under way time to finish. */
    async stop(): Promise<void> {
      for (const socket of silent) socket.destroy();
      const timers = [
        setInterval(() => server.closeIdleConnections(), 50),
        setTimeout(() => server.closeAllConnections(), GRACE_MS),
      ];
      await once(server.close(), "close");
      for (const timer of timers) clearTimeout(timer);
      await dispatcher.destroy();
      await lanes.close();
    },
  };
}
