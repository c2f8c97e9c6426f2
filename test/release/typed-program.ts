// A strict TypeScript program that hands Holdall's results to the official clients. It is compiled, never run.
import Anthropic from "@anthropic-ai/sdk";
import { pack, recallTool } from "holdall";
import { openEngine } from "holdall/engine";
import { holdall } from "holdall/fetch";
import OpenAI from "openai";

const { completions } = new OpenAI({ fetch: holdall() }).chat;
const session = (await openEngine()).session({ user: "u", id: "s", format: "openai-chat" });
const [model, format] = ["gpt-5", "openai-chat"] as const;
const messages = await session.history<OpenAI.ChatCompletionMessageParam>();

const keeping = pack({ model, messages, tools: [recallTool(format)] }, { format, keep: ({ role }) => role === "user" });
await completions.create(keeping.request);

const streaming = pack({ model, messages, stream: true, reasoning_effort: "low" }, { format });
for await (const { choices } of await completions.create(streaming.request)) console.log(choices);

const prepared = await session.prepare({ model, messages: [...messages, { role: "user", content: "Hello." }] });
await completions.create(prepared.request);

const list = pack([{ role: "user", content: [{ type: "text", text: "Hello." }] }], { format: "anthropic", budget: 99 });
await new Anthropic().messages.create({ model, max_tokens: 9, messages: list.request });

declare const named: Anthropic.MessageCreateParamsNonStreaming;
await new Anthropic().messages.create(pack(named, { format: "anthropic" }).request);

// @ts-expect-error: a string is no request
pack("", { format });
