import { dig, isObject, type JsonObject, objectsIn } from "../../base/json/object.ts";
import { wireOf } from "../../core/formats/index.ts";
import { frameworkPacker, type PackedCall } from "../framework.ts";
import { replyKeeper } from "../keep-reply.ts";
import { type AdapterOptions, checkAdapterOptions } from "../packer.ts";
import { withoutForeignSignatures, withoutStandIns } from "./prompt.ts";
import { withAnswer } from "./tools.ts";

/** Generic in the SDK's own types, so that it fits versions 6 and 7 and imports neither. */
export interface Middleware {
  readonly specificationVersion: "v3";
  transformParams<Params extends { prompt: unknown[] }>(call: {
    params: Params;
    model: { modelId: string; provider?: string };
  }): Promise<Params>;
  wrapGenerate<Result extends { usage: unknown }>(call: {
    doGenerate: () => PromiseLike<Result>;
    params?: object;
  }): Promise<Result>;
  wrapStream<Result extends { stream: ReadableStream }>(call: {
    doStream: () => PromiseLike<Result>;
    params?: object;
  }): Promise<Result>;
}

const { answers } = wireOf("ai-sdk");

/** What is to be done with the reply to a call. */
type Call = Partial<PackedCall>;

/** The last part waits for the store, so that the answer is in the session by the time that the step ends. */
function replyTap({ keep, search }: Call): TransformStream {
  const follow = answers.inStream();
  return new TransformStream({
    async transform(part: unknown, controller) {
      if (keep && isObject(part)) {
        const answer = follow(part);
        if (part.type === "finish") await keep({ answer, usage: part.usage });
      }
      controller.enqueue(search ? await withAnswer(part, search) : part);
    },
  });
}

/** Middleware for `wrapLanguageModel` that packs the prompt of every step. */
export function holdall(options: AdapterOptions = {}): Middleware {
  checkAdapterOptions(options);
  const packCall = frameworkPacker("ai-sdk", options);
  const { session } = options;
  /** The SDK gives the wrappers of a call the object that `transformParams` returned for it. */
  const calls = new WeakMap<object, Call>();
  const callOf = (params: object = {}): Call => calls.get(params) ?? { keep: replyKeeper(session) };
  return {
    specificationVersion: "v3",
    async transformParams({ params, model }) {
      // As the request's model, the id gives way to a `model` among the options or the session's defaults.
      const named = { ...params, model: model.modelId, provider: model.provider };
      const whole: JsonObject & typeof params = session ? { ...named, prompt: withoutStandIns(params.prompt) } : named;
      const { request, ...call } = await packCall(whole);
      const prompt = withoutForeignSignatures(request.prompt, model);
      const { tools } = request;
      const sent =
        prompt === params.prompt && tools === whole.tools
          ? params
          : { ...params, prompt, ...(tools !== undefined && { tools }) };
      calls.set(sent, call);
      return sent;
    },
    async wrapGenerate({ doGenerate, params }) {
      const [result, { keep, search }] = [await doGenerate(), callOf(params)];
      await keep?.({ answer: answers.inReply(result), usage: result.usage });
      if (!search) return result;
      const content = objectsIn(dig(result, "content")).map((part) => withAnswer(part, search));
      return { ...result, content: await Promise.all(content) };
    },
    async wrapStream({ doStream, params }) {
      const [result, call] = [await doStream(), callOf(params)];
      return call.keep || call.search ? { ...result, stream: result.stream.pipeThrough(replyTap(call)) } : result;
    },
  };
}
