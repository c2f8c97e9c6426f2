// The AWS SDK calls no `fetch`, and signs each body. Its middleware can edit a request before that.
import { HoldallError } from "../../base/errors.ts";
import { dig, stringOr } from "../../base/json/object.ts";
import type { Format } from "../../core/formats/index.ts";
import { type KeepReply, replyKeeper } from "../keep-reply.ts";
import { type AdapterOptions, checkAdapterOptions } from "../packer.ts";
import { editorOf } from "./edit.ts";
import { Relay } from "./relay.ts";
import { routeOf } from "./route.ts";
import { watchedBody } from "./watch-reply.ts";

// As much of the SDK's types as is used here, so that Holdall need not depend on it.
interface HttpRequest {
  method: string;
  hostname: string;
  path: string;
  headers: Record<string, string>;
  body?: unknown;
}
interface HttpResponse {
  statusCode: number;
  headers: Record<string, string>;
  body: ConstructorParameters<typeof Response>[0];
}
interface Output {
  response: HttpResponse;
}
type Handler = (args: { request: HttpRequest }) => Promise<Output>;
/** Every middleware of one call is given the same `context`. */
type Middleware = (next: Handler, context: object) => Handler;
interface Stack {
  add(middleware: Middleware, place: { step: string; priority: string }): void;
}

/** The SDK throws a refusal, where the relay expects a reply. */
type Reply = { status: number } & ({ output: Output } | { thrown: unknown });

async function replyTo(sending: Promise<Output>): Promise<Reply> {
  try {
    return { status: 200, output: await sending };
  } catch (thrown) {
    const status = dig(thrown, "$metadata", "httpStatusCode");
    if (typeof status !== "number") throw thrown;
    return { status, thrown };
  }
}

/** A copy for each try, since later middleware adds the length of the body to the headers. */
const withBody = (request: HttpRequest, body: unknown): HttpRequest =>
  Object.assign(Object.create(Object.getPrototypeOf(request)), request, { headers: { ...request.headers }, body });

/**
 * For `client.middlewareStack.use` on the AWS SDK's `BedrockRuntimeClient`. It packs Converse, and Claude's
 * InvokeModel, before the request is signed, and retries one that still overflows.
 */
export function bedrockPlugin(options: AdapterOptions = {}): { applyToStack(stack: object): void } {
  checkAdapterOptions(options);
  const relay = new Relay();
  /** By a call's context: what gives its reply to the session. */
  const keepers = new WeakMap<object, { keep: KeepReply; format: Format }>();

  const packRequest: Middleware = (next, context) => async (args) => {
    const { request } = args;
    const route = routeOf(request.method, request.path);
    const original = request.body;
    if (!route || !(typeof original === "string" || original instanceof Uint8Array)) return next(args);

    const { result, edit: last } = await relay.run<Reply, string>({
      route,
      caller: request.hostname,
      ...editorOf(original, options),
      send(edit) {
        const keep = "after" in edit && replyKeeper(options.session, edit.mark);
        if (keep) keepers.set(context, { keep, format: route.format });
        return replyTo(next({ ...args, request: withBody(request, edit.body ?? original) }));
      },
      startOf: async (reply) => stringOr(dig(reply, "thrown", "message")),
      discard: () => {},
    });
    if ("error" in result) throw new HoldallError(stringOr(dig(last, "reason")), stringOr(dig(last, "message")));
    if ("thrown" in result.reply) throw result.reply.thrown;
    return result.reply.output;
  };

  const watchResponse: Middleware = (next, context) => async (args) => {
    const output = await next(args);
    const { response } = output;
    const keeper = keepers.get(context);
    if (!keeper || response.statusCode >= 300) return output;
    // In Node the body is a stream of Node's own kind.
    const { body } = new Response(response.body);
    if (body) response.body = watchedBody(body, response.headers["content-type"] ?? "", keeper.format, [keeper]);
    return output;
  };

  return {
    applyToStack(stack) {
      // The first comes before the body's length is taken, and the second before the reply is parsed.
      (stack as Stack).add(packRequest, { step: "build", priority: "high" });
      (stack as Stack).add(watchResponse, { step: "deserialize", priority: "low" });
    },
  };
}
