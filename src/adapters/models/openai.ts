import type OpenAI from "openai";
import { messageOf } from "../../base/errors.ts";
import { dig } from "../../base/json/object.ts";
import { checkOptionNames, checkTokens } from "../../base/option-checks.ts";
import { modelWindow } from "../../core/models/window.ts";
import type { Embedder } from "../../core/search/embedder.ts";
import { isReasoningModel, type Llm, type LlmCall, type LlmReply, outputLimit } from "../../engine/llm/llm.ts";
import { inBatches } from "./batches.ts";
import { type EndpointOptions, isOpenAi, openAiClient } from "./openai-client.ts";

export interface OpenAiLlmOptions extends EndpointOptions {
  /** The context window that the server has loaded. Default: the model's own at OpenAI, and 4,096 elsewhere. */
  contextWindow?: number | undefined;
}

/** What servers differ in. */
interface Dialect {
  /** Ollama knows only `max_tokens`, which reasoning models refuse, also under the name of an Azure deployment. */
  limitField: "max_tokens" | "max_completion_tokens";
  /** LM Studio refuses `json_object`. Holdall's prompts ask for JSON in words as well. */
  hasJsonMode: boolean;
}

/** The dialect to try after an error, or nothing if the error is about something else. */
function dialectAfter(error: unknown, tried: Dialect, first: Dialect, json: boolean): Dialect | undefined {
  const status = dig(error, "status");
  if (status !== 400 && status !== 422) return undefined;
  const message = `${messageOf(error)} ${dig(error, "param")}`;
  if (json && tried.hasJsonMode && /response.?format|json.?(object|mode)/i.test(message))
    return { ...tried, hasJsonMode: false };
  const isRefusedField =
    message.includes(tried.limitField) && /support|unknown|unrecogni|unexpected|not (permitted|allowed)/i.test(message);
  // An error such as "max_tokens is too large: the model supports at most…" is about the value.
  if (!isRefusedField || /too large|at most/i.test(message) || tried.limitField !== first.limitField) return undefined;
  return { ...tried, limitField: tried.limitField === "max_tokens" ? "max_completion_tokens" : "max_tokens" };
}

/** An `llm` for any server with OpenAI's Chat Completions API: OpenAI, Ollama, llama.cpp, vLLM. */
export function openAiLlm(options: OpenAiLlmOptions): Llm {
  checkOptionNames(options, ["model", "baseURL", "apiKey", "contextWindow"]);
  const { model, contextWindow } = options;
  if (contextWindow !== undefined) checkTokens("contextWindow", contextWindow);
  const client = openAiClient(options);
  const reasons = isReasoningModel(model);
  let known: Dialect = { limitField: reasons ? "max_completion_tokens" : "max_tokens", hasJsonMode: true };

  /** After each error that another dialect may cure, it asks again in that one. */
  async function ask(call: LlmCall, first: Dialect, dialect = first): Promise<LlmReply> {
    const { system, prompt, maxTokens, json, signal } = call;
    const { limitField, hasJsonMode } = dialect;
    const body: OpenAI.ChatCompletionCreateParamsNonStreaming = {
      model,
      messages: [
        { role: "system", content: system },
        { role: "user", content: prompt },
      ],
      [limitField]: outputLimit(model, maxTokens, reasons || limitField === "max_completion_tokens"),
      ...(json && hasJsonMode && { response_format: { type: "json_object" } }),
    };
    try {
      const [choice] = (await client.chat.completions.create(body, { signal })).choices;
      if (dialect !== first) known = dialect;
      return { text: choice?.message.content ?? "", truncated: choice?.finish_reason === "length" };
    } catch (error) {
      const next = dialectAfter(error, dialect, first, json);
      if (!next) throw error;
      return ask(call, first, next);
    }
  }
  return Object.assign((call: LlmCall) => ask(call, known), {
    contextWindow: contextWindow ?? (isOpenAi(client) ? modelWindow(model)?.inputCap : undefined),
  });
}

/** An embedder for any server with OpenAI's embeddings API. */
export function openAiEmbedder(options: EndpointOptions): Embedder {
  checkOptionNames(options, ["model", "baseURL", "apiKey"]);
  const { model } = options;
  const client = openAiClient(options);
  const embed = inBatches(async (input) => {
    // Not every server can answer in base64, the client's default.
    const { data } = await client.embeddings.create({ model, input, encoding_format: "float" });
    return data.sort((a, b) => a.index - b.index).map(({ embedding }) => Float32Array.from(embedding));
  });
  return { id: model, embed: (texts) => embed(texts) };
}
