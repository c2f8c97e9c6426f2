// An OpenAI Agents SDK agent reads a log that is larger than its budget.
// OPENAI_BASE_URL=http://localhost:11434/v1 OPENAI_API_KEY=none MODEL=qwen3 node examples/openai-agents.mjs
import { Agent, OpenAIProvider, Runner, setTracingDisabled, tool } from "@openai/agents";
import { holdall, holdallTools } from "holdall/openai-agents";
import { z } from "zod";

const { OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey, MODEL: name = "gpt-5-mini" } = process.env;

const question = "The log has 30 pages. Read them one at a time, and tell me which one has a failed job.";
const description = "Reads one page of the log.";
const schema = z.object({ page: z.number() });
const readPage = ({ page }) =>
  Array.from({ length: 30 }, (_, i) => `job ${page}.${i} ${page === 17 && i === 4 ? "failed" : "passed"}`).join("\n");
const onReport = ({ cut, tokens }) => cut && console.log(`Cut from ${tokens.before} to ${tokens.after} tokens`);

// Traces go to OpenAI, whatever the endpoint.
setTracingDisabled(true);
const agent = new Agent({
  name: "Log reader",
  model: name,
  tools: [tool({ name: "read_page", description, parameters: schema, execute: readPage }), ...holdallTools()],
});
const runner = new Runner({
  modelProvider: new OpenAIProvider({ baseURL, apiKey, useResponses: false }),
  callModelInputFilter: holdall({ budget: 3000, onReport }),
});
const { finalOutput } = await runner.run(agent, question, { maxTurns: 50 });
console.log(finalOutput);
