// Writes one conversation in each format, and reads it back. Nothing here uses the product's own readers.
import { png } from "./media.ts";

const IMAGE = png(640, 480);
const list = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));
const texts = (content) => list(content).flatMap((part) => part.text ?? []);
const only = (parts, type) => parts.filter((part) => part.type === type);
const SCHEMA = { type: "object", properties: { path: { type: "string" } }, required: ["path"] };
const TOOL = { name: "read", description: "Reads a file." };

/**
 * `user` and `step` return lists of entries. `view` gives an entry's role, texts, calls, results and signatures.
 * A step is { text, thinking, signature, calls: [{ id, name, args, result, image }] }.
 */
export const DIALECTS = {
  "openai-chat": {
    field: "messages",
    request: (system, entries) => ({
      model: "gpt-4o",
      tools: [{ type: "function", function: { ...TOOL, parameters: SCHEMA } }],
      messages: [{ role: "system", content: system }, ...entries],
    }),
    system: (content) => [{ role: "developer", content }],
    user: (text, image) => [
      {
        role: "user",
        content: image
          ? [
              { type: "text", text },
              { type: "image_url", image_url: { url: `data:image/png;base64,${IMAGE}` } },
            ]
          : text,
      },
    ],
    step: ({ text, thinking, calls = [] }) => [
      {
        role: "assistant",
        content: text ?? null,
        ...(thinking && { reasoning_content: thinking }),
        ...(calls.length > 0 && {
          tool_calls: calls.map(({ id, name, args }) => ({
            id,
            type: "function",
            function: { name, arguments: JSON.stringify(args) },
          })),
        }),
      },
      ...calls.map(({ id, result }) => ({ role: "tool", tool_call_id: id, content: result })),
    ],
    view: (entry) => ({
      role: { assistant: "model", developer: "system" }[entry.role] ?? entry.role,
      texts: entry.role === "tool" ? [] : texts(entry.content),
      calls: (entry.tool_calls ?? []).map(({ id, function: call }) => ({ id, args: JSON.parse(call.arguments) })),
      results: entry.role === "tool" ? [{ id: entry.tool_call_id, text: texts(entry.content).join("") }] : [],
    }),
  },

  "openai-responses": {
    field: "input",
    request: (instructions, input) => ({
      model: "gpt-5",
      instructions,
      tools: [{ type: "function", ...TOOL, parameters: SCHEMA }],
      input,
    }),
    system: (content) => [{ role: "developer", content }],
    user: (text, image) => [
      {
        role: "user",
        content: [
          { type: "input_text", text },
          ...(image ? [{ type: "input_image", image_url: `data:image/png;base64,${IMAGE}` }] : []),
        ],
      },
    ],
    step: ({ text, thinking, signature, calls = [] }) => [
      ...(thinking ? [{ type: "reasoning", id: `rs_${signature}`, summary: [], encrypted_content: thinking }] : []),
      ...(text ? [{ type: "message", role: "assistant", content: [{ type: "output_text", text }] }] : []),
      ...calls.map(({ id, name, args }) => ({
        type: "function_call",
        ...(thinking && { id: `fc_${signature}` }),
        call_id: id,
        name,
        arguments: JSON.stringify(args),
      })),
      ...calls.map(({ id, result }) => ({ type: "function_call_output", call_id: id, output: result })),
    ],
    view: (entry) => ({
      role:
        { user: "user", developer: "system", system: "system" }[entry.role] ??
        (entry.type === "function_call_output" ? "tool" : "model"),
      texts: texts(entry.content),
      calls: entry.type === "function_call" ? [{ id: entry.call_id, args: JSON.parse(entry.arguments) }] : [],
      results: entry.type === "function_call_output" ? [{ id: entry.call_id, text: texts(entry.output).join("") }] : [],
    }),
  },

  anthropic: {
    field: "messages",
    request: (system, messages) => ({
      model: "claude-opus-5-5",
      max_tokens: 1024,
      system,
      tools: [{ ...TOOL, input_schema: SCHEMA }],
      messages,
    }),
    system: (content) => [{ role: "system", content }],
    user: (text, image) => [{ role: "user", content: image ? [anthropicImage(), { type: "text", text }] : text }],
    step: ({ text, thinking, signature, calls = [] }) => [
      {
        role: "assistant",
        content: [
          ...(thinking ? [{ type: "thinking", thinking, signature }] : []),
          ...(text ? [{ type: "text", text }] : []),
          ...calls.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: args })),
        ],
      },
      ...unlessEmpty(calls, {
        role: "user",
        content: calls.map(({ id, result, image }) => ({
          type: "tool_result",
          tool_use_id: id,
          content: image ? [{ type: "text", text: result }, anthropicImage()] : result,
        })),
      }),
    ],
    view(entry) {
      const parts = list(entry.content);
      const results = only(parts, "tool_result").map((part) => ({
        id: part.tool_use_id,
        text: texts(part.content).join(""),
      }));
      return {
        role: entry.role === "assistant" ? "model" : results.length > 0 ? "tool" : entry.role,
        texts: texts(parts),
        calls: only(parts, "tool_use").map(({ id, input }) => ({ id, args: input })),
        results,
      };
    },
  },

  gemini: {
    field: "contents",
    model: "gemini-3-pro-preview",
    request: (text, contents) => ({
      systemInstruction: { parts: [{ text }] },
      tools: [{ functionDeclarations: [{ ...TOOL, parameters: SCHEMA }] }],
      contents,
    }),
    user: (text, image) => [
      { role: "user", parts: [{ text }, ...(image ? [{ inlineData: { mimeType: "image/png", data: IMAGE } }] : [])] },
    ],
    step: ({ text, thinking, signature, calls = [] }) => [
      {
        role: "model",
        parts: [
          ...(text ? [{ text }] : []),
          ...calls.map(({ id, name, args }, i) => ({
            functionCall: { id, name, args },
            ...(thinking && i === 0 && { thoughtSignature: `${signature}:${JSON.stringify(args).length}` }),
          })),
        ],
      },
      ...unlessEmpty(calls, {
        role: "user",
        parts: calls.map(({ id, name, result }) => ({ functionResponse: { id, name, response: { output: result } } })),
      }),
    ],
    view({ role, parts }) {
      const results = parts.flatMap(({ functionResponse: answer }) =>
        answer ? { id: answer.id ?? answer.name, text: Object.values(answer.response).join("") } : [],
      );
      return {
        role: results.length > 0 ? "tool" : role,
        texts: texts(parts),
        calls: parts.flatMap(({ functionCall: call }) => (call ? { id: call.id ?? call.name, args: call.args } : [])),
        results,
      };
    },
  },

  "ai-sdk": {
    field: "messages",
    request: (system, messages) => ({ system, messages }),
    user: (text, image) => [
      {
        role: "user",
        content: image
          ? [
              { type: "text", text },
              { type: "file", mediaType: "image/png", data: IMAGE },
            ]
          : text,
      },
    ],
    step: ({ text, thinking, signature, calls = [] }) => [
      {
        role: "assistant",
        content: [
          ...(thinking ? [{ type: "reasoning", text: thinking, providerOptions: { anthropic: { signature } } }] : []),
          ...(text ? [{ type: "text", text }] : []),
          ...calls.map(({ id, name, args }) => ({ type: "tool-call", toolCallId: id, toolName: name, input: args })),
        ],
      },
      ...unlessEmpty(calls, {
        role: "tool",
        content: calls.map(({ id, name, result }) => ({
          type: "tool-result",
          toolCallId: id,
          toolName: name,
          output: { type: "text", value: result },
        })),
      }),
    ],
    view: ({ role, content }) => ({
      role: role === "assistant" ? "model" : role,
      texts: texts(only(list(content), "text")),
      calls: only(list(content), "tool-call").map((part) => ({ id: part.toolCallId, args: part.input })),
      results: only(list(content), "tool-result").map((part) => ({ id: part.toolCallId, text: part.output.value })),
    }),
  },

  "bedrock-converse": {
    field: "messages",
    request: (text, messages) => ({
      modelId: "us.anthropic.claude-opus-5-5",
      system: [{ text }],
      toolConfig: { tools: [{ toolSpec: { ...TOOL, inputSchema: { json: SCHEMA } } }] },
      messages,
    }),
    withTools: (request, change) => ({ ...request, toolConfig: { tools: change(request.toolConfig.tools) } }),
    user: (text, image) => [{ role: "user", content: image ? [converseImage(), { text }] : [{ text }] }],
    step: ({ text, thinking, signature, calls = [] }) => [
      {
        role: "assistant",
        content: [
          ...(thinking ? [{ reasoningContent: { reasoningText: { text: thinking, signature } } }] : []),
          ...(text ? [{ text }] : []),
          ...calls.map(({ id, name, args }) => ({ toolUse: { toolUseId: id, name, input: args } })),
        ],
      },
      ...unlessEmpty(calls, {
        role: "user",
        content: calls.map(({ id, result, image }) => ({
          toolResult: { toolUseId: id, content: image ? [{ text: result }, converseImage()] : [{ text: result }] },
        })),
      }),
    ],
    view({ role, content }) {
      const results = content.flatMap(({ toolResult: answer }) =>
        answer ? { id: answer.toolUseId, text: texts(answer.content).join("") } : [],
      );
      return {
        role: role === "assistant" ? "model" : results.length > 0 ? "tool" : role,
        texts: texts(content),
        calls: content.flatMap(({ toolUse: call }) => (call ? { id: call.toolUseId, args: call.input } : [])),
        results,
      };
    },
  },

  ollama: {
    field: "messages",
    request: (system, entries) => ({
      model: "qwen3:8b",
      tools: [{ type: "function", function: { ...TOOL, parameters: SCHEMA } }],
      messages: [{ role: "system", content: system }, ...entries],
    }),
    system: (content) => [{ role: "system", content }],
    user: (content, image) => [{ role: "user", content, ...(image && { images: [IMAGE] }) }],
    step: ({ text = "", thinking, calls = [] }) => [
      {
        role: "assistant",
        content: text,
        ...(thinking && { thinking }),
        ...(calls.length > 0 && {
          tool_calls: calls.map(({ id, name, args }) => ({ id, function: { name, arguments: args } })),
        }),
      },
      ...calls.map(({ id, name, result, image }) => ({
        role: "tool",
        tool_call_id: id,
        tool_name: name,
        content: result,
        ...(image && { images: [IMAGE] }),
      })),
    ],
    view: ({ role, content, tool_calls = [], tool_call_id, tool_name }) => ({
      role: role === "assistant" ? "model" : role,
      texts: role === "tool" || !content ? [] : [content],
      calls: tool_calls.map(({ id, function: call }) => ({ id: id ?? call.name, args: call.arguments })),
      results: role === "tool" ? [{ id: tool_call_id ?? tool_name, text: content }] : [],
    }),
  },
};

export const FORMATS = Object.keys(DIALECTS);

/** The formats in which only Claude's rules are tested: results share an entry with what the user says next, and thinking is bound. */
export const isClaudes = (format) => format === "anthropic" || format === "bedrock-converse";

/** The request with its list of tools changed. */
export const withTools = (format, request, change) =>
  DIALECTS[format].withTools?.(request, change) ?? { ...request, tools: change(request.tools ?? []) };

function converseImage() {
  return { image: { format: "png", source: { bytes: IMAGE } } };
}

function anthropicImage() {
  return { type: "image", source: { type: "base64", media_type: "image/png", data: IMAGE } };
}

function unlessEmpty(calls, entry) {
  return calls.length > 0 ? [entry] : [];
}
