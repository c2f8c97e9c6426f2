// A tool loop in each provider's official client. Each resolves to the model's last words.
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { prose } from "./histories.ts";

export const TASK = "Read every step.";
export const resultOf = ({ path }) => prose(Number(path.slice(5)), 40);

/** For any of Anthropic's clients. `fields` join each request. */
export async function claudeLoop(client, { stream, ...fields }) {
  for (const messages = [{ role: "user", content: TASK }]; ; ) {
    const body = { model: "claude-opus-5-5", max_tokens: 100, ...fields, messages };
    const { content } = await (stream ? client.messages.stream(body).finalMessage() : client.messages.create(body));
    const call = content.at(-1);
    if (call.type === "text") return call.text;
    messages.push(
      { role: "assistant", content },
      { role: "user", content: [{ type: "tool_result", tool_use_id: call.id, content: resultOf(call.input) }] },
    );
  }
}

/** Each takes { origin, stream, fetch?, headers? }. */
export const LOOPS = {
  async "openai-chat"({ origin, stream, fetch, headers }) {
    const { chat } = new OpenAI({ baseURL: `${origin}/v1`, apiKey: "sk-test", fetch, defaultHeaders: headers });
    for (const messages = [{ role: "user", content: TASK }]; ; ) {
      const body = { model: "gpt-4o", messages };
      const { choices } = await (stream
        ? chat.completions.stream(body).finalChatCompletion()
        : chat.completions.create(body));
      const [call] = choices[0].message.tool_calls ?? [];
      if (!call) return choices[0].message.content;
      messages.push(choices[0].message, {
        role: "tool",
        tool_call_id: call.id,
        content: resultOf(JSON.parse(call.function.arguments)),
      });
    }
  },

  async "openai-responses"({ origin, stream, fetch, headers }) {
    const { responses } = new OpenAI({ baseURL: `${origin}/v1`, apiKey: "sk-test", fetch, defaultHeaders: headers });
    for (const input = [{ role: "user", content: TASK }]; ; ) {
      const body = { model: "gpt-5", input, store: false };
      const { output } = await (stream ? responses.stream(body).finalResponse() : responses.create(body));
      const call = output.at(-1);
      if (call.type === "message") return call.content[0].text;
      input.push(...output, {
        type: "function_call_output",
        call_id: call.call_id,
        output: resultOf(JSON.parse(call.arguments)),
      });
    }
  },

  anthropic: ({ origin, stream, fetch, headers }) =>
    claudeLoop(new Anthropic({ baseURL: origin, apiKey: "sk-test", fetch, defaultHeaders: headers }), { stream }),

  async gemini({ origin, stream, fetch, headers }) {
    const { models } = new GoogleGenAI({
      vertexai: false,
      apiKey: "sk-test",
      httpOptions: { baseUrl: origin, fetch, headers },
    });
    for (const contents = [{ role: "user", parts: [{ text: TASK }] }]; ; ) {
      const body = { model: "gemini-3-pro-preview", contents };
      let content;
      for await (const { candidates } of stream
        ? await models.generateContentStream(body)
        : [await models.generateContent(body)])
        content = candidates[0].content;
      const [{ text, functionCall: call }] = content.parts;
      if (!call) return text;
      contents.push(content, {
        role: "user",
        parts: [{ functionResponse: { id: call.id, name: call.name, response: { output: resultOf(call.args) } } }],
      });
    }
  },
};
