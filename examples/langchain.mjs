// A LangChain agent reads a log that is larger than its budget.
// OPENAI_BASE_URL=http://localhost:11434/v1 OPENAI_API_KEY=none MODEL=qwen3 node examples/langchain.mjs
import { ChatOpenAI } from "@langchain/openai";
import { holdall, holdallTools } from "holdall/langchain";
import { createAgent, tool } from "langchain";
import { z } from "zod";

const { OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey, MODEL: name = "gpt-5-mini" } = process.env;

const question = "The log has 30 pages. Read them one at a time, and tell me which one has a failed job.";
const description = "Reads one page of the log.";
const schema = z.object({ page: z.number() });
const readPage = ({ page }) =>
  Array.from({ length: 30 }, (_, i) => `job ${page}.${i} ${page === 17 && i === 4 ? "failed" : "passed"}`).join("\n");
const onReport = ({ cut, tokens }) => cut && console.log(`Cut from ${tokens.before} to ${tokens.after} tokens`);

const agent = createAgent({
  model: new ChatOpenAI({ model: name, apiKey, configuration: { baseURL } }),
  tools: [tool(readPage, { name: "read_page", description, schema }), ...holdallTools()],
  middleware: [holdall({ budget: 3000, onReport })],
});
const { messages } = await agent.invoke({ messages: [{ role: "user", content: question }] }, { recursionLimit: 100 });
console.log(messages.at(-1).text);
