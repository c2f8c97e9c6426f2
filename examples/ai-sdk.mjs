// An AI SDK tool loop reads a log that is larger than its budget.
// OPENAI_BASE_URL=http://localhost:11434/v1 OPENAI_API_KEY=none MODEL=qwen3 node examples/ai-sdk.mjs
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, stepCountIs, tool, wrapLanguageModel } from "ai";
import { holdall, holdallTools } from "holdall/ai-sdk";
import { z } from "zod";

const { OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey, MODEL: name = "gpt-5-mini" } = process.env;

const question = "The log has 30 pages. Read them one at a time, and tell me which one has a failed job.";
const description = "Reads one page of the log.";
const schema = z.object({ page: z.number() });
const readPage = ({ page }) =>
  Array.from({ length: 30 }, (_, i) => `job ${page}.${i} ${page === 17 && i === 4 ? "failed" : "passed"}`).join("\n");
const onReport = ({ cut, tokens }) => cut && console.log(`Cut from ${tokens.before} to ${tokens.after} tokens`);

const { text } = await generateText({
  model: wrapLanguageModel({
    model: createOpenAI({ baseURL, apiKey }).chat(name),
    middleware: holdall({ budget: 3000, onReport }),
  }),
  tools: { read_page: tool({ description, inputSchema: schema, execute: readPage }), ...holdallTools() },
  prompt: question,
  stopWhen: stepCountIs(50),
});
console.log(text);
