import { dig } from "../../base/json/object.ts";
import type { Session } from "../../engine/session/session.ts";
import { type AdapterOptions, checkAdapterOptions, packFor, passUsage } from "../packer.ts";

/** Generic in the SDK's own types, so that it fits versions 6 and 7 and imports neither. */
export interface Middleware {
  readonly specificationVersion: "v3";
  transformParams<Params extends { prompt: unknown[] }>(call: {
    params: Params;
    model: { modelId: string };
  }): Promise<Params>;
  wrapGenerate<Result extends { usage: unknown }>(call: { doGenerate: () => PromiseLike<Result> }): Promise<Result>;
  wrapStream<Result extends { stream: ReadableStream }>(call: { doStream: () => PromiseLike<Result> }): Promise<Result>;
}

/** The last part waits for the store, so that the next step is packed with this one's usage. */
function usageTap(session: Session): TransformStream {
  return new TransformStream({
    async transform(part: unknown, controller) {
      if (dig(part, "type") === "finish") await passUsage(session, dig(part, "usage"));
      controller.enqueue(part);
    },
  });
}

/** Middleware for `wrapLanguageModel` that packs the prompt of every step. */
export function holdall(options: AdapterOptions = {}): Middleware {
  checkAdapterOptions(options);
  const { session } = options;
  return {
    specificationVersion: "v3",
    async transformParams({ params, model }) {
      // As the request's model, the id gives way to a `model` among the options or the session's defaults.
      const { request } = await packFor({ ...params, model: model.modelId }, "ai-sdk", options);
      return request.prompt === params.prompt ? params : { ...params, prompt: request.prompt };
    },
    async wrapGenerate({ doGenerate }) {
      const result = await doGenerate();
      await passUsage(session, result.usage);
      return result;
    },
    async wrapStream({ doStream }) {
      const result = await doStream();
      return session ? { ...result, stream: result.stream.pipeThrough(usageTap(session)) } : result;
    },
  };
}
