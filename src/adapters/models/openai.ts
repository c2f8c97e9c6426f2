import { checkOptionNames, checkTokens } from "../../base/option-checks.ts";
import type { Embedder } from "../../core/search/embedder.ts";
import { modelWindow } from "../../core/tokens/model-window.ts";
import type { Llm, LlmCall, LlmReply } from "../../engine/llm/llm.ts";
import { outputLimit } from "../../engine/llm/output-limit.ts";
import { type EndpointOptions, isOpenAi, openAiClient } from "./openai-client.ts";

export interface OpenAiLlmOptions extends EndpointOptions {
  /** The context window that the server has loaded. Default: the model's own at OpenAI, and 4,096 elsewhere. */
  contextWindow?: number | undefined;
}

/** An `llm` for any server with OpenAI's Chat Completions API: OpenAI, Ollama, llama.cpp, vLLM. */
export function openAiLlm(options: OpenAiLlmOptions): Llm {
  checkOptionNames(options, ["model", "baseURL", "apiKey", "contextWindow"]);
  const { model, contextWindow } = options;
  if (contextWindow !== undefined) checkTokens("contextWindow", contextWindow);
  const client = openAiClient(options);

  async function llm({ system, prompt, maxTokens, json, signal }: LlmCall): Promise<LlmReply> {
    const messages = [
      { role: "system" as const, content: system },
      { role: "user" as const, content: prompt },
    ];
    // Ollama knows only the older field, which reasoning models refuse.
    const most = outputLimit(model, maxTokens);
    const limit = most > maxTokens ? { max_completion_tokens: most } : { max_tokens: most };
    const { choices } = await client.chat.completions.create(
      { model, messages, ...limit, ...(json && { response_format: { type: "json_object" } }) },
      { signal },
    );
    return { text: choices[0]?.message.content ?? "", truncated: choices[0]?.finish_reason === "length" };
  }
  return Object.assign(llm, {
    contextWindow: contextWindow ?? (isOpenAi(client) ? modelWindow(model)?.inputCap : undefined),
  });
}

/** An embedder for any server with OpenAI's embeddings API. */
export function openAiEmbedder(options: EndpointOptions): Embedder {
  checkOptionNames(options, ["model", "baseURL", "apiKey"]);
  const { model } = options;
  const client = openAiClient(options);
  return {
    id: model,
    async embed(input) {
      // Not every server can answer in base64, the client's default.
      const { data } = await client.embeddings.create({ model, input, encoding_format: "float" });
      return data.sort((a, b) => a.index - b.index).map(({ embedding }) => Float32Array.from(embedding));
    },
  };
}
