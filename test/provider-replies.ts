// How each provider words its replies, streams and errors. A move is { id, tokens, model } with { text } or { name, args }.

const openAiError = (message, code = null) => ({ error: { message, type: "invalid_request_error", code } });
const anthropicError = (message) => ({ type: "error", error: { type: "invalid_request_error", message } });
const geminiError = (message) => ({ error: { code: 400, message, status: "INVALID_ARGUMENT" } });

function* anthropicBlock(block, index) {
  const { type, text, thinking, signature, input } = block;
  const empty = { text: { text: "" }, thinking: { thinking: "", signature: "" }, tool_use: { input: {} } }[type];
  const deltas = {
    text: [{ type: "text_delta", text }],
    thinking: [
      { type: "thinking_delta", thinking },
      { type: "signature_delta", signature },
    ],
    tool_use: [{ type: "input_json_delta", partial_json: JSON.stringify(input) }],
  }[type];
  yield { type: "content_block_start", index, content_block: { ...block, ...empty } };
  for (const delta of deltas) yield { type: "content_block_delta", index, delta };
  yield { type: "content_block_stop", index };
}

/** `paths` are served in the format. `staleThinking` is a refusal, and entries that draw it by the signature STALE. */
export const REPLIES = {
  "openai-chat": {
    paths: ["/v1/chat/completions", "/openai/deployments/d/chat/completions/"],
    staleThinking: {
      error: "Invalid `signature` in `thinking` block",
      entries: [
        {
          role: "assistant",
          content: "Kept.",
          thinking_blocks: [{ type: "thinking", thinking: "", signature: "STALE" }],
        },
      ],
    },
    invalid: openAiError,
    overflow: (tokens, window) =>
      openAiError(
        `Input tokens exceed the configured limit of ${window} tokens. Your messages resulted in ${tokens} tokens.`,
        "context_length_exceeded",
      ),
    reply: ({ id, tokens, model, text, name, args }) => ({
      id: `chatcmpl_${id}`,
      object: "chat.completion",
      created: 0,
      model,
      choices: [
        {
          index: 0,
          finish_reason: name ? "tool_calls" : "stop",
          message: {
            role: "assistant",
            content: text ?? null,
            ...(name && {
              tool_calls: [{ id, type: "function", function: { name, arguments: JSON.stringify(args) } }],
            }),
          },
        },
      ],
      usage: { prompt_tokens: tokens, completion_tokens: 9, total_tokens: tokens + 9 },
    }),
    events({ choices: [{ message, finish_reason }], usage, ...head }) {
      const chunk = (fields) => ({ ...head, object: "chat.completion.chunk", ...fields });
      const delta = { ...message, tool_calls: message.tool_calls?.map((call, index) => ({ index, ...call })) };
      return [
        chunk({ choices: [{ index: 0, delta }] }),
        chunk({ choices: [{ index: 0, delta: {}, finish_reason }] }),
        chunk({ choices: [], usage }),
        "[DONE]",
      ];
    },
  },

  "openai-responses": {
    paths: ["/v1/responses"],
    staleThinking: {
      error: "invalid_encrypted_content",
      entries: [
        { type: "reasoning", encrypted_content: "STALE" },
        { role: "assistant", id: "msg_STALE", content: "Kept." },
      ],
    },
    invalid: openAiError,
    overflow: () =>
      openAiError(
        "Your input exceeds the context window of this model. Please adjust your input and try again.",
        "context_length_exceeded",
      ),
    reply: ({ id, tokens, model, text, name, args }) => ({
      id: `resp_${id}`,
      object: "response",
      created_at: 0,
      status: "completed",
      model,
      output: name
        ? [
            { type: "reasoning", id: `rs_${id}`, summary: [], encrypted_content: `sealed_${id}` },
            {
              type: "function_call",
              id: `fc_${id}`,
              status: "completed",
              call_id: id,
              name,
              arguments: JSON.stringify(args),
            },
          ]
        : [
            {
              type: "message",
              id: `msg_${id}`,
              status: "completed",
              role: "assistant",
              content: [{ type: "output_text", text, annotations: [] }],
            },
          ],
      usage: { input_tokens: tokens, output_tokens: 9, total_tokens: tokens + 9 },
    }),
    events: (response) => [
      { type: "response.created", response: { ...response, status: "in_progress", output: [], usage: null } },
      ...response.output.flatMap((item, output_index) =>
        ["added", "done"].map((stage) => ({ type: `response.output_item.${stage}`, output_index, item })),
      ),
      { type: "response.completed", response },
    ],
  },

  anthropic: {
    paths: ["/v1/messages"],
    staleThinking: {
      error: "Invalid `signature` in `thinking` block",
      entries: [
        {
          role: "assistant",
          content: [
            { type: "thinking", thinking: "", signature: "STALE" },
            { type: "text", text: "Kept." },
          ],
        },
      ],
    },
    invalid: anthropicError,
    overflow: (tokens, window) => anthropicError(`prompt is too long: ${tokens} tokens > ${window} maximum`),
    reply: ({ id, tokens, model, signature, text, name, args }) => ({
      id: `msg_${id}`,
      type: "message",
      role: "assistant",
      model,
      content: [
        { type: "thinking", thinking: "Hm.", signature },
        name ? { type: "tool_use", id, name, input: args } : { type: "text", text },
      ],
      stop_reason: name ? "tool_use" : "end_turn",
      usage: { input_tokens: 1, cache_read_input_tokens: tokens - 1, output_tokens: 9 },
    }),
    events: (message) => [
      { type: "message_start", message: { ...message, content: [], stop_reason: null } },
      ...message.content.flatMap((block, index) => [...anthropicBlock(block, index)]),
      { type: "message_delta", delta: { stop_reason: message.stop_reason }, usage: { output_tokens: 9 } },
      { type: "message_stop" },
    ],
  },

  gemini: {
    paths: ["/v1beta/models/gemini-3:generateContent", "/v1/models/gemini-3%3AstreamGenerateContent"],
    staleThinking: {
      error: "Invalid thought signature",
      entries: [{ role: "model", parts: [{ text: "Kept.", thoughtSignature: "STALE" }] }],
    },
    invalid: geminiError,
    overflow: (tokens, window) =>
      geminiError(`The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`),
    reply: ({ id, tokens, text, name, args }) => ({
      candidates: [
        {
          finishReason: "STOP",
          content: {
            role: "model",
            parts: [
              name
                ? { functionCall: { id, name, args }, thoughtSignature: `${id}:${JSON.stringify(args).length}` }
                : { text },
            ],
          },
        },
      ],
      usageMetadata: { promptTokenCount: tokens, candidatesTokenCount: 9 },
    }),
    events: (reply) => [reply],
  },
};
