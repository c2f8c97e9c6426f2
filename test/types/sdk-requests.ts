// Compiled, never run: each SDK's request goes in and comes out without a cast.
import type Anthropic from "@anthropic-ai/sdk";
import type { GenerateContentParameters, GoogleGenAI } from "@google/genai";
import * as ai6 from "ai";
import * as ai7 from "ai7";
import { countTokens, pack, recall, recallTool } from "holdall";
import type OpenAI from "openai";

export async function chat(client: OpenAI, body: OpenAI.ChatCompletionCreateParamsNonStreaming) {
  body.tools?.push(recallTool("openai-chat"));
  const { request } = pack(body, { format: "openai-chat", keep: (entry) => entry.role === "tool" });
  // @ts-expect-error `keep` gets the SDK's own entry type
  pack(body, { format: "openai-chat", keep: (entry) => entry.role === "model" });
  // @ts-expect-error the format is required
  pack(body, { budget: 1000 });
  countTokens(body, { format: "openai-chat" });
  recall(body, { format: "openai-chat", query: "key" });
  return (await client.chat.completions.create(request)).choices;
}

export async function responses(client: OpenAI, body: OpenAI.Responses.ResponseCreateParamsNonStreaming) {
  body.tools?.push(recallTool("openai-responses"));
  const { request } = pack(body, { format: "openai-responses", keep: (item) => item.type === "reasoning" });
  return (await client.responses.create(request)).output;
}

export async function anthropic(client: Anthropic, body: Anthropic.MessageCreateParamsNonStreaming) {
  body.tools?.push(recallTool("anthropic"));
  const { request } = pack(body, { format: "anthropic", keep: (entry) => entry.role === "user" });
  return (await client.messages.create(request)).content;
}

export function gemini(client: GoogleGenAI, body: GenerateContentParameters) {
  body.config?.tools?.push(recallTool("gemini"));
  return client.models.generateContent(pack(body, { format: "gemini" }).request);
}

export function aiSdk6(model: ai6.LanguageModel, messages: ai6.ModelMessage[]): ai6.LanguageModelMiddleware {
  ai6.generateText(pack({ model, messages }, { format: "ai-sdk" }).request);
  ai6.generateText({
    model,
    messages: pack(messages, { format: "ai-sdk", keep: ({ role }) => role === "user" }).request,
  });
  return {
    specificationVersion: "v3",
    transformParams: async ({ params }) => pack(params, { format: "ai-sdk" }).request,
  };
}

export function aiSdk7(model: ai7.LanguageModel, messages: ai7.ModelMessage[]): ai7.LanguageModelMiddleware {
  ai7.generateText(pack({ model, messages }, { format: "ai-sdk" }).request);
  return { transformParams: async ({ params }) => pack(params, { format: "ai-sdk" }).request };
}
