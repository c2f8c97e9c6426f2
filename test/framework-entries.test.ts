// What each adapter does to its framework's own objects.
import { createOpenAI } from "@ai-sdk/openai";
import { AIMessage, AIMessageChunk, HumanMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";
import { Agent, MemorySession } from "@openai/agents";
import * as ai6 from "ai";
import { MockEmbeddingModelV3, MockLanguageModelV3 } from "ai/test";
import * as ai7 from "ai7";
import { createOpenAI as createOpenAI7 } from "ai7-openai";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import * as forAiSdk from "../src/adapters/ai-sdk/index.ts";
import * as forLangChain from "../src/adapters/langchain/index.ts";
import * as forAgents from "../src/adapters/openai-agents/index.ts";
import { chatServer } from "./chat-server.ts";
import { coded, testEngine } from "./engines.ts";
import { endpoint, FRAMEWORKS, fileAt, lastResultIn } from "./frameworks.ts";
import { deepFreeze, prose } from "./histories.ts";
import { png } from "./media.ts";
import { strictProvider } from "./strict-provider.ts";

const LONG = prose(1, 3000);
const IMAGE = `data:image/png;base64,${png(1024, 1024, 200_000)}`;

describe("AI SDK", () => {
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
    const windows = [llm, forAiSdk.aiSdkLlm(local), forAiSdk.aiSdkLlm(local, { window: 9000 })].map(
      ({ window }) => window,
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
});

describe("OpenAI Agents", () => {
  const filtered = async (input, options, agent = new Agent({ name: "a", model: "gpt-5" })) =>
    (await forAgents.holdall(options)({ agent, modelData: { input } })).input;

  test.each([
    ["no store", false, 2500],
    ["notes and cuts", true, 2500],
    ["notes and shortened results", true, 20_000],
  ])("the SDK's Session stores the same history with %s", async (_, withNotes, budget) => {
    const converse = async (hook) => {
      const decide = (call) => (call % 16 ? { name: "read", args: { path: `step-${call}` } } : { text: "Done." });
      const { origin, requests } = await strictProvider({ window: 20_000, decide });
      const session = new MemorySession();
      for (const [turn, stream] of [false, true, false].entries())
        await FRAMEWORKS["OpenAI Agents"].run({ origin, hook, session, stream, prompt: `Turn ${turn}.` });
      return { items: await session.getItems(), last: JSON.stringify(requests.at(-1).body) };
    };
    const warnings = new Set();
    const notes = withNotes && {
      session: (await testEngine()).session({ user: "ada", id: "chat" }),
      task: "Be brief.",
    };
    const onReport = (report) => report.warnings.map(({ code }) => warnings.add(code));
    const { items, last } = await converse(forAgents.holdall({ budget, maxResultTokens: 60, onReport, ...notes }));
    const isNote = ({ content }) => withNotes && String(content).startsWith("<holdall-note>");
    expect(items.filter((item) => !isNote(item))).toEqual((await converse()).items);
    expect([last.includes("[holdall: "), last.includes("Be brief."), warnings.has("ALREADY_PACKED")]).toEqual([
      true,
      withNotes,
      false,
    ]);
  });

  test("edited items keep their fields and shapes, and images count as images", async () => {
    const call = (callId) => ({ type: "function_call", id: `fc_${callId}`, callId, name: "read", arguments: "{}" });
    const result = (callId, output) => ({
      type: "function_call_result",
      callId,
      name: "read",
      output,
      providerData: { a: 1 },
    });
    const image = { type: "input_image", image: IMAGE, detail: "low" };
    const input = [
      { role: "user", content: [{ type: "input_text", text: "Look." }, image] },
      { type: "hosted_tool_call", name: "lookup", output: "Found." },
      { type: "computer_call", callId: "d", action: { type: "screenshot" } },
      ...["a", "b", "c"].map(call),
      { type: "computer_call_result", callId: "d", output: { type: "computer_screenshot", data: IMAGE } },
      result("a", LONG),
      result("b", { type: "text", text: LONG }),
      result("c", [{ type: "input_text", text: LONG }, image]),
    ];
    const stub = expect.stringContaining("[holdall: ");
    const reports = [];
    const options = { budget: 5000, maxResultTokens: 500, onReport: (report) => reports.push(report) };
    expect(await filtered(structuredClone(input), options)).toEqual([
      ...input.slice(0, -3),
      result("a", stub),
      result("b", { type: "text", text: stub }),
      result("c", [{ type: "input_text", text: stub }, image]),
    ]);
    expect(reports[0].warnings).toEqual([]);
  });

  test("keep gets the SDK's items, and a digest pair is made of valid ones", async () => {
    const input = Array.from({ length: 41 }, (_, i) =>
      i % 2
        ? {
            role: "assistant",
            id: `msg_${i}`,
            status: "completed",
            content: [{ type: "output_text", text: fileAt(`${i}`) }],
          }
        : { role: "user", content: `Question ${i}` },
    );
    const items = await filtered(input, { budget: 1200, digest: "pair", keep: ({ id }) => id === "msg_5" });
    expect([input[5], input[7], input[40]].map((item) => items.includes(item))).toEqual([true, false, true]);
    const content = [{ type: "output_text", text: expect.stringContaining("<holdall-digest>") }];
    expect(items).toContainEqual({ role: "assistant", status: "completed", content });
  });

  test("handoffs and the output type are counted", async () => {
    const sizes = [];
    const outputType = z.object({ answer: z.string().describe(prose(2, 100)) });
    for (const more of [
      {},
      { handoffs: [new Agent({ name: "b", handoffDescription: prose(1, 100) })] },
      { outputType },
    ])
      await filtered(
        [{ role: "user", content: "Hi" }],
        { onReport: ({ tokens }) => sizes.push(tokens.after) },
        new Agent({ name: "a", model: "gpt-5", ...more }),
      );
    expect(Math.min(sizes[1], sizes[2])).toBeGreaterThan(sizes[0] + 100);
  });
});

describe("LangChain", () => {
  async function sent(messages, options, more = {}) {
    const call = {
      model: { model: "claude-opus-5-5" },
      systemMessage: new SystemMessage(""),
      tools: [],
      messages,
      ...more,
    };
    let request;
    await forLangChain.holdall(options).wrapModelCall(deepFreeze(call), (given) => {
      request = given;
      return new AIMessage("Done.");
    });
    return request;
  }

  /** A step as the Anthropic integration holds it. */
  function step(i, { args = { path: `step-${i}` }, Message = AIMessage, ...fields } = {}) {
    const [id, name] = [`call_${i}`, "read"];
    const content = [
      { type: "thinking", thinking: "Hm.", signature: `signed-${i}` },
      { type: "tool_use", id, name, input: args },
    ];
    return [
      new Message({
        id: `ai_${i}`,
        content,
        tool_calls: [{ id, name, args }],
        response_metadata: { step: i },
        ...fields,
      }),
      new ToolMessage({ id: `tool_${i}`, tool_call_id: id, name, content: fileAt(`step-${i}`), artifact: { i } }),
    ];
  }

  test("thinking goes back only under the prefix that it was signed against", async () => {
    const messages = [new HumanMessage({ id: "first", content: "Read every file." })];
    const isThinking = ({ type }) => type === "thinking";
    const prefixOf = (list) =>
      JSON.stringify(
        list.map(({ content }) => (Array.isArray(content) ? content.filter((b) => !isThinking(b)) : content)),
      );
    const [signedAgainst, seen] = [new Map(), { thinking: 0, edited: 0 }];
    for (let i = 1; i <= 40; i++) {
      const { messages: packed } = await sent([...messages], { budget: 2500 });
      for (const [place, message] of packed.entries()) {
        const original = messages.find(({ id }) => id === message.id);
        expect(message.constructor).toBe(original.constructor);
        const fields = { content: 0, lc_kwargs: 0 };
        expect({ ...message, ...fields }).toEqual({ ...original, ...fields });
        if (message !== original) seen.edited++;
        if (!Array.isArray(message.content) || !message.content.some(isThinking)) continue;
        seen.thinking++;
        expect(message).toBe(original);
        expect(prefixOf(packed.slice(0, place))).toBe(signedAgainst.get(message.id));
      }
      signedAgainst.set(`ai_${i}`, prefixOf(packed));
      messages.push(...step(i));
    }
    expect(Math.min(seen.thinking, seen.edited)).toBeGreaterThan(20);
  });

  test.each([AIMessage, AIMessageChunk])("shortened arguments change in every copy (%#)", async (Message) => {
    const args = { path: "a.txt", text: LONG };
    const raw = { id: "call_1", type: "function", function: { name: "read", arguments: JSON.stringify(args) } };
    const chunks = [{ id: "call_1", name: "read", args: JSON.stringify(args), index: 0 }];
    const history = step(1, { args, Message, additional_kwargs: { tool_calls: [raw] }, tool_call_chunks: chunks });
    const { messages } = await sent([new HumanMessage("Write."), ...history], { budget: 1500, model: "gpt-4o" });
    const edited = messages.find(({ id }) => id === "ai_1");
    expect(edited.constructor).toBe(Message);
    expect(edited.tool_calls[0].args).toEqual({ path: "a.txt", text: expect.stringContaining("[holdall: ") });
    expect(edited.content).toEqual([
      history[0].content[0],
      { ...history[0].content[1], input: edited.tool_calls[0].args },
    ]);
    expect(JSON.stringify([edited, { ...edited }])).not.toContain(LONG);
  });

  test("pins follow the system prompt's own blocks, and images count as images", async () => {
    const block = { type: "text", text: "Be kind.", cache_control: { type: "ephemeral" } };
    const content = [
      { type: "image_url", image_url: { url: IMAGE } },
      { type: "image", mimeType: "image/png", data: IMAGE.split(",")[1] },
    ];
    const messages = [new HumanMessage({ content })];
    const request = await sent(
      messages,
      { budget: 5000, pins: ["Use tabs."] },
      { systemMessage: new SystemMessage({ content: [block] }) },
    );
    expect(request.systemMessage.content).toEqual([
      block,
      { type: "text", text: expect.stringContaining("Use tabs.") },
    ]);
    expect(request.messages[0]).toBe(messages[0]);
    expect(request.messages).not.toBe(messages);
  });

  test("a session closes an interrupted call, and refuses an empty history", async () => {
    const session = (await testEngine()).session({ user: "ada", id: "chat" });
    const { messages } = await sent([new HumanMessage("Read."), step(1)[0], new HumanMessage("Stop.")], { session });
    expect(messages[2]).toBeInstanceOf(ToolMessage);
    expect(messages[2]).toMatchObject({ tool_call_id: "call_1", status: "error" });
    await expect(sent([], { session })).rejects.toMatchObject(coded("INVALID_REQUEST"));
  });
});
