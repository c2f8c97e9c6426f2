import { afterEach, expect, test, vi } from "vitest";
import { chatServer } from "../../../test/chat-server.ts";
import { openAiLlm } from "./openai.ts";

const CALL = { system: "S", prompt: "P", maxTokens: 50, json: false, signal: new AbortController().signal };
afterEach(() => vi.unstubAllEnvs());

test("it sends the call with no temperature, and reports a reply that was cut off", async () => {
  const { baseURL, requests } = await chatServer(() => ({ text: "{", finish: "length" }));
  expect(await openAiLlm({ model: "llama3", baseURL })({ ...CALL, json: true })).toEqual({
    text: "{",
    truncated: true,
  });
  expect(requests[0].body).toEqual({
    model: "llama3",
    messages: [
      { role: "system", content: "S" },
      { role: "user", content: "P" },
    ],
    max_tokens: 50,
    response_format: { type: "json_object" },
  });
});

test("a reasoning model gets room to think", async () => {
  const { baseURL, requests } = await chatServer(() => "OK");
  await openAiLlm({ model: "gpt-5-mini", baseURL })(CALL);
  expect(requests[0].body).toMatchObject({ max_completion_tokens: 8050 });
});

test("OpenAI's key is not sent to another server", async () => {
  vi.stubEnv("OPENAI_API_KEY", "sk-private");
  const { baseURL, requests } = await chatServer(() => "OK");
  await openAiLlm({ model: "m", baseURL })(CALL);
  await openAiLlm({ model: "m", baseURL, apiKey: "own" })(CALL);
  expect(requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer none", "Bearer own"]);
});

test("the catalogue's window is trusted only at OpenAI, and bad options are named", () => {
  vi.stubEnv("OPENAI_API_KEY", "").stubEnv("OPENAI_BASE_URL", "");
  expect(openAiLlm({ model: "gpt-4o", apiKey: "k" }).contextWindow).toBe(128_000);
  expect(openAiLlm({ model: "gpt-4o", baseURL: "http://127.0.0.1/v1" }).contextWindow).toBeUndefined();
  expect(() => openAiLlm({ model: "gpt-4o" })).toThrow("Set OPENAI_API_KEY");
  expect(() => openAiLlm({ model: "m", baseURL: "localhost:11434" })).toThrow("baseURL is");
});
