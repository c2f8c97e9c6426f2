// A lead agent splits a question among researchers, each of which reads far more than its budget holds.
// OPENAI_BASE_URL=http://localhost:11434/v1 OPENAI_API_KEY=none MODEL=qwen3 node examples/research-agent.mjs FOLDER QUESTION
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Agent, OpenAIProvider, Runner, setTracingDisabled, tool } from "@openai/agents";
import { holdall, holdallTools } from "holdall/openai-agents";
import { z } from "zod";

const { OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey, MODEL: model = "gpt-5-mini" } = process.env;
const [folder = "docs", question = "How does Holdall keep the prompt cache, and what does that cost?"] =
  process.argv.slice(2);

const sources = readdirSync(folder, { recursive: true }).filter((name) => /\.(md|txt)$/.test(name));
const read = tool({
  name: "read",
  description: `Reads one source. The sources are: ${sources.join(", ")}`,
  parameters: z.object({ path: z.string() }),
  // The model chooses the path, so only listed files can be read.
  execute: ({ path }) => (sources.includes(path) ? readFileSync(join(folder, path), "utf8") : "No such source."),
});

function onReport({ cut, tokens }, { agent }) {
  if (cut) console.log(`${agent}: cut from ${tokens.before} to ${tokens.after} tokens`);
}

// A researcher reads a lot, and keeps little. One source may take at most a third of its budget.
const forResearchers = holdall({
  budget: 6000,
  maxResultTokens: 2000,
  pins: ["Name the source of every claim."],
  onReport,
});
// The lead reads little, and needs all of it: the researchers' reports stay word for word through every cut.
const forLead = holdall({ budget: 12_000, toolRules: { research: { keep: "all" } }, onReport });

const researcher = new Agent({
  name: "researcher",
  model,
  instructions: "Answer one question from the sources, in at most 200 words.",
  tools: [read, ...holdallTools()],
});
const research = researcher.asTool({
  toolName: "research",
  toolDescription: "Has one narrow question researched in the sources.",
  // An agent that runs as a tool does not inherit the runner's filter, so it needs its own.
  runConfig: { callModelInputFilter: forResearchers },
  runOptions: { maxTurns: 50 },
});
const lead = new Agent({
  name: "lead",
  model,
  instructions: "Split the question into narrow ones, have each researched, and then answer it.",
  tools: [research, ...holdallTools()],
});

// Traces go to OpenAI, whatever the endpoint.
setTracingDisabled(true);
const runner = new Runner({
  modelProvider: new OpenAIProvider({ baseURL, apiKey, useResponses: false }),
  callModelInputFilter: forLead,
});
const { finalOutput } = await runner.run(lead, question, { maxTurns: 20 });
console.log(finalOutput);
