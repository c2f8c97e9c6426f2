import { json } from "node:stream/consumers";
import { afterEach, expect, test, vi } from "vitest";
import { chatServer, listen } from "../../../test/chat-server.ts";
import { openAiEmbedder, openAiLlm } from "./openai.ts";

const CALL = { system: "S", prompt: "P", maxTokens: 50, json: false, signal: undefined };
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

/** `refusal` gives the message of a 400 for a body, or nothing to accept it. */
async function pickyServer(refusal) {
  const requests = [];
  const origin = await listen(async (request, response) => {
    const body = await json(request);
    const message = refusal(body);
    requests.push({ body, headers: request.headers });
    const data = body.input?.map((text, index) => ({ index, embedding: [Number(text)] }));
    const reply = message ? { error: { message } } : { data, choices: [{ message: { content: "{}" } }] };
    response.writeHead(message ? 400 : 200, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  return { baseURL: `${origin}/v1`, requests };
}

test("nothing else that the environment holds for OpenAI reaches another server", async () => {
  vi.stubEnv("OPENAI_ORG_ID", "private-org").stubEnv("OPENAI_PROJECT_ID", "private-project");
  vi.stubEnv("OPENAI_CUSTOM_HEADERS", "X-Gateway: private-key\nAuthorization: Bearer private-token");
  const { baseURL, requests } = await pickyServer(() => undefined);
  await openAiLlm({ model: "m", baseURL })(CALL);
  await openAiEmbedder({ model: "m", baseURL }).embed(["1"]);
  expect(JSON.stringify(requests)).not.toContain("private-");
  // A server that the environment itself names gets what was set with it.
  vi.stubEnv("OPENAI_BASE_URL", baseURL);
  await openAiLlm({ model: "m" })(CALL);
  expect(requests[2].headers["x-gateway"]).toBe("private-key");
});

test("a server's refusal of json_object and of max_tokens is learned once", async () => {
  const { baseURL, requests } = await pickyServer((body) => {
    if (body.response_format) return "'response_format.type' must be 'json_schema' or 'text'";
    return body.max_tokens && "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.";
  });
  const llm = openAiLlm({ model: "my-deployment", baseURL });
  for (let i = 0; i < 2; i++) expect((await llm({ ...CALL, json: true })).text).toBe("{}");
  expect(requests.map(({ body }) => body.max_completion_tokens)).toEqual([undefined, undefined, 8050, 8050]);
});

test.each([
  ["max_tokens is too large: this model supports at most 16 completion tokens", 1],
  ["Neither max_tokens nor max_completion_tokens is supported", 2],
])("after %j the error is passed on, in %i calls", async (message, calls) => {
  const { baseURL, requests } = await pickyServer(() => message);
  await expect(openAiLlm({ model: "m", baseURL })(CALL)).rejects.toThrow(message);
  expect(requests.length).toBe(calls);
});

test("batches shrink to what the server takes, and stay so", async () => {
  const { baseURL, requests } = await pickyServer(({ input }) => {
    if (input.includes("bad")) return "The model does not exist";
    return input.length > 10 && "batch size is invalid, it should not be larger than 10";
  });
  const embedder = openAiEmbedder({ model: "m", baseURL });
  const numbers = Array.from({ length: 30 }, (_, i) => i);
  for (let i = 0; i < 2; i++) expect((await embedder.embed(numbers.map(String))).map(([n]) => n)).toEqual(numbers);
  await expect(embedder.embed(["bad", "1"])).rejects.toThrow("does not exist");
  expect(requests.map(({ body }) => body.input.length)).toEqual([30, 15, 8, 8, 8, 6, 8, 8, 8, 6, 2]);
});
