// A tool loop in OpenAI's own client, packed by one line. It reads OPENAI_API_KEY, OPENAI_BASE_URL and MODEL.
// Run: node examples/fetch.mjs
import { holdall } from "holdall/fetch";
import OpenAI from "openai";

const onReport = ({ tokens, cut }) => console.log(`${tokens.before} tokens, sent ${tokens.after}${cut ? ", cut" : ""}`);
const openai = new OpenAI({ fetch: holdall({ budget: 2000, onReport }) });

const parameters = { type: "object", properties: { path: { type: "string" } }, required: ["path"] };
const tools = [{ type: "function", function: { name: "read", description: "Reads a log.", parameters } }];
const read = ({ path }) => `${path}\n${"All checks passed.\n".repeat(150)}`;

const messages = [
  { role: "user", content: "Read the logs step-1 to step-8, one at a time, and say whether any failed." },
];
for (let step = 0; step < 20; step++) {
  const { choices } = await openai.chat.completions.create({
    model: process.env.MODEL ?? "gpt-5-mini",
    messages,
    tools,
  });
  const { content, tool_calls: calls = [] } = choices[0].message;
  if (calls.length === 0) {
    console.log(content);
    break;
  }
  messages.push(
    choices[0].message,
    ...calls.map((call) => ({
      role: "tool",
      tool_call_id: call.id,
      content: read(JSON.parse(call.function.arguments)),
    })),
  );
}
