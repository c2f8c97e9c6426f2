// Compiled, never run: each adapter fits its framework without a cast.
import { openai } from "@ai-sdk/openai";
import { Agent, Runner, run } from "@openai/agents";
import * as ai6 from "ai";
import * as ai7 from "ai7";
import { openai as openai7 } from "ai7-openai";
import * as forAiSdk from "holdall/ai-sdk";
import { openEngine } from "holdall/engine";
import * as forLangChain from "holdall/langchain";
import * as forAgents from "holdall/openai-agents";
import { createAgent } from "langchain";
import { z } from "zod";

export function aiSdk6() {
  openEngine({ llm: forAiSdk.aiSdkLlm(openai("gpt-5")), embedder: forAiSdk.aiSdkEmbedder(openai.embedding("small")) });
  const model = ai6.wrapLanguageModel({ model: openai("gpt-5"), middleware: forAiSdk.holdall() });
  const read = ai6.tool({ inputSchema: z.object({ path: z.string() }), execute: ({ path }) => path });
  ai6.streamText({ model, prompt: "Hi", tools: { read, ...forAiSdk.holdallTools() } });
  ai6.generateText({ model, prompt: "Hi", tools: forAiSdk.holdallTools() });
}

export function aiSdk7() {
  openEngine({
    llm: forAiSdk.aiSdkLlm(openai7("gpt-5")),
    embedder: forAiSdk.aiSdkEmbedder(openai7.embedding("small")),
  });
  const model = ai7.wrapLanguageModel({ model: openai7("gpt-5"), middleware: [forAiSdk.holdall()] });
  const read = ai7.tool({ inputSchema: z.object({ path: z.string() }), execute: ({ path }) => path });
  ai7.streamText({ model, prompt: "Hi", tools: { read, ...forAiSdk.holdallTools() } });
  ai7.generateText({ model, prompt: "Hi", tools: forAiSdk.holdallTools() });
}

export function openAiAgents() {
  const agent = new Agent<{ user: string }>({ name: "a", tools: [...forAgents.holdallTools()] });
  new Runner({ callModelInputFilter: forAgents.holdall() });
  const callModelInputFilter = forAgents.holdall({ keep: (item) => item.type === "reasoning" });
  return run(agent, "Hi", { context: { user: "ada" }, callModelInputFilter });
}

export function langChain() {
  // @ts-expect-error the adapter knows its format
  forLangChain.holdall({ format: "ai-sdk" });
  const middleware = [forLangChain.holdall({ keep: (message) => message.text.includes("!") })];
  const agent = createAgent({ model: "openai:gpt-5", tools: forLangChain.holdallTools(), middleware });
  return agent.invoke({ messages: [{ role: "user", content: "Hi" }] });
}
