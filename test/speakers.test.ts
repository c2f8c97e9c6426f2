import { AIMessage, HumanMessage, SystemMessage } from "@langchain/core/messages";
import { Agent } from "@openai/agents";
import { expect, test } from "vitest";
import * as forLangChain from "../src/adapters/langchain/index.ts";
import * as forAgents from "../src/adapters/openai-agents/index.ts";
import { scriptedLlm, testEngine } from "./engines.ts";
import { prose } from "./histories.ts";

const TALK = [
  ["Ana", `Let us plan the dinner. ${prose(1, 200)}`],
  ["Bruno", "I am allergic to peanuts."],
  ["Ana", "What next?"],
];

/** Each sends the talk, with or without its names, and returns the messages that it was given and those that go out. */
const SENDERS = {
  async "Chat Completions"(session, talk) {
    const messages = talk.map(([name, content]) => ({ role: "user", name, content }));
    return [messages, (await session.prepare({ messages }, { format: "openai-chat" })).request.messages];
  },
  async "AI SDK"(session, talk) {
    const messages = talk.map(([speaker, content]) => ({
      role: "user",
      content,
      ...(speaker && { providerOptions: { holdall: { speaker } } }),
    }));
    return [messages, (await session.prepare({ messages }, { format: "ai-sdk" })).request.messages];
  },
  async LangChain(session, talk) {
    const messages = talk.map(([name, content]) => new HumanMessage({ name, content }));
    const call = { model: { model: "gpt-5" }, systemMessage: new SystemMessage(""), tools: [], messages };
    let sent;
    await forLangChain.holdall({ session }).wrapModelCall(call, (request) => {
      sent = request.messages;
      return new AIMessage("Noted.");
    });
    return [messages, sent];
  },
  async "OpenAI Agents"(session, talk) {
    const input = talk.map(([name, content]) => ({ role: "user", content, ...(name && { providerData: { name } }) }));
    const agent = new Agent({ name: "a", model: "gpt-5" });
    return [input, (await forAgents.holdall({ session })({ agent, modelData: { input } })).input];
  },
};

async function open() {
  const llm = scriptedLlm(({ json }) => (json ? '{"facts":[]}' : "Goals: plan the dinner."));
  const engine = await testEngine({ llm });
  return {
    llm,
    memory: engine.memory({ user: "ana" }),
    session: engine.session({ user: "ana", id: "s", budget: 9000 }),
  };
}

test.each(Object.keys(SENDERS))("through %s, summaries, extraction and search know who spoke", async (way) => {
  const { llm, memory, session } = await open();
  const [given, sent] = await SENDERS[way](session, TALK);
  expect(sent).toEqual(given);
  await session.compact();
  await memory.extract(session);
  expect(llm.calls.map(({ prompt }) => /Bruno\W+I am allergic/.test(prompt))).toEqual([true, true]);
  expect(await memory.search("peanuts", { limit: 1 })).toMatchObject([{ source: "user", speaker: "Bruno" }]);
});

test.each(["LangChain", "OpenAI Agents"])(
  "through %s, a history that was stored without names goes on",
  async (way) => {
    const { memory, session } = await open();
    const nameless = TALK.slice(0, 2).map(([, content]) => [undefined, content]);
    await SENDERS[way](session, nameless);
    await SENDERS[way](session, TALK);
    const [{ history, otherBranches }] = JSON.parse(await memory.export("all")).sessions;
    expect(JSON.stringify(otherBranches)).not.toMatch(/dinner|peanuts/);
    expect(JSON.stringify(history)).toMatch(/peanuts.*Ana/);
  },
);
