import { createOpenAI } from "@ai-sdk/openai";
import * as ai6 from "ai";
import { MockEmbeddingModelV3, MockLanguageModelV3 } from "ai/test";
import * as ai7 from "ai7";
import { createOpenAI as createOpenAI7 } from "ai7-openai";
import { expect, test } from "vitest";
import * as forAiSdk from "../src/adapters/ai-sdk/index.ts";
import { chatServer } from "./chat-server.ts";
import { coded } from "./engines.ts";
import { endpoint, lastResultIn } from "./frameworks.ts";
import { prose } from "./histories.ts";
import { strictProvider } from "./strict-provider.ts";

const LONG = prose(1, 3000);

test.each([
  [6, ai6, createOpenAI],
  [7, ai7, createOpenAI7],
])("%d: refs hold where the SDK merges tool messages and drops empty text", async (_, ai, create) => {
  const refsIn = (body) => JSON.stringify(body).match(/e\d+-[a-z]{3}(?= for)/g);
  const decide = (call, body) =>
    call === 1 ? { name: "holdall_recall", args: { ref: refsIn(body)[0] } } : { text: "Done." };
  const { origin, requests } = await strictProvider({ window: 20_000, decide });
  const call = (toolCallId) => ({ type: "tool-call", toolCallId, toolName: "read", input: {} });
  const result = (toolCallId, value) => ({
    role: "tool",
    content: [{ type: "tool-result", toolCallId, toolName: "read", output: { type: "text", value } }],
  });
  await ai.generateText({
    model: ai.wrapLanguageModel({
      model: create(endpoint(origin)).chat("gpt-5"),
      middleware: forAiSdk.holdall({ maxResultTokens: 2500 }),
    }),
    messages: [
      { role: "user", content: "Read both." },
      { role: "assistant", content: [{ type: "text", text: "" }, call("a"), call("b")] },
      result("a", "short"),
      result("b", LONG),
    ],
    tools: forAiSdk.holdallTools(),
    stopWhen: ai.stepCountIs(2),
  });
  expect(JSON.parse(lastResultIn(requests[1]))[0].text).toContain(LONG.slice(0, 3000));
});

test.each([
  [6, createOpenAI],
  [7, createOpenAI7],
])("%d: a model serves as an llm", async (_, create) => {
  const { baseURL, requests } = await chatServer(() => ({ text: '{"a":', finish: "length" }));
  const fetchWithIndex = async (...request) => {
    const { choices } = await (await fetch(...request)).json();
    return Response.json({ choices: choices.map((choice) => ({ ...choice, index: 0 })) });
  };
  const provider = create({ baseURL, apiKey: "test", fetch: fetchWithIndex });
  const llm = forAiSdk.aiSdkLlm(provider.chat("gpt-4o"));
  const call = { system: "Sum up.", prompt: "Text", maxTokens: 50, json: true, signal: new AbortController().signal };
  expect(await llm(call)).toEqual({ text: '{"a":', truncated: true });
  expect(requests[0].body).toMatchObject({ max_tokens: 50, response_format: { type: "json_object" } });
  const local = provider.chat("llama-3.1-8b");
  const windows = [llm, forAiSdk.aiSdkLlm(local), forAiSdk.aiSdkLlm(local, { contextWindow: 9000 })].map(
    ({ contextWindow }) => contextWindow,
  );
  expect(windows).toEqual([128_000, undefined, 9000]);
});

test("an embedder keeps to the model's batch size, and retries a passing fault", async () => {
  const model = new MockEmbeddingModelV3({
    maxEmbeddingsPerCall: 2,
    async doEmbed({ values }) {
      if (model.doEmbedCalls.length === 1) throw Object.assign(new Error("Busy"), { isRetryable: true });
      return { embeddings: values.map(({ length }) => [length]), warnings: [] };
    },
  });
  const vectors = await forAiSdk.aiSdkEmbedder(model).embed(["a", "bb", "ccc"], "passage");
  expect(vectors).toEqual([1, 2, 3].map((length) => Float32Array.of(length)));
  expect(model.doEmbedCalls.map(({ values }) => values.length)).toEqual([2, 2, 1]);
});

test("what is no model of the right kind is refused", () => {
  const refused = expect.objectContaining(coded("INVALID_OPTIONS"));
  expect(() => forAiSdk.aiSdkLlm("openai/gpt-5")).toThrow(refused);
  expect(() => forAiSdk.aiSdkEmbedder(new MockLanguageModelV3())).toThrow(refused);
});
