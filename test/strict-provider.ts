// A provider on loopback for all four wire formats. It enforces the structural rules, a small window and thinking binding.
import { buffer } from "node:stream/consumers";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { listen } from "./chat-server.ts";
import { DIALECTS } from "./dialects.ts";
import { REPLIES } from "./provider-replies.ts";
import { prefixSignature, violations } from "./provider-rules.ts";

const ROUTES = {
  "/chat/completions": "openai-chat",
  "/responses": "openai-responses",
  "/messages": "anthropic",
  enerateContent: "gemini",
};

/** The provider's own count, which shares nothing with Holdall's but the vocabulary. */
function sizeOf(format, body) {
  const { field, view } = DIALECTS[format];
  const parts = body[field]
    .map(view)
    .flatMap(({ texts, calls, results }) => [
      ...texts,
      ...calls.map(({ args }) => JSON.stringify(args)),
      ...results.map(({ text }) => text),
    ]);
  return parts.reduce((sum, text) => sum + 3 + countTokens(text), 0);
}

/** Calls `read` with the paths step-1, step-2 and so on, and after `steps` of them answers "Done.". */
export const readsInSteps = (steps) => (call) =>
  call <= steps ? { name: "read", args: { path: `step-${call}` } } : { text: "Done." };

/**
 * `decide(call, body)` gives the model's move for the nth accepted call: { text } or { name, args }.
 * Returns the origin, and `requests`: every request's body, bytes, headers, tokens and refusal.
 */
export async function strictProvider({ window = 4000, decide = readsInSteps(0) } = {}) {
  const requests = [];
  let accepted = 0;
  const origin = await listen(async (request, response) => {
    const path = request.url.split("?")[0];
    const format = Object.entries(ROUTES).find(([end]) => path.endsWith(end))?.[1];
    const bytes = await buffer(request);
    if (!format) return response.writeHead(404).end();
    const body = JSON.parse(bytes);
    const [fault] = violations(format, body);
    const tokens = sizeOf(format, body);
    const refusal = fault
      ? REPLIES[format].invalid(fault)
      : tokens > window
        ? REPLIES[format].overflow(tokens, window)
        : undefined;
    requests.push({ format, url: request.url, headers: request.headers, bytes, body, tokens, refusal });
    const json = { "content-type": "application/json", "x-request-id": `req_${requests.length}` };
    if (refusal) return response.writeHead(400, json).end(JSON.stringify(refusal));

    accepted++;
    const move = { id: `call_${accepted}`, tokens, model: body.model, ...decide(accepted, body) };
    if (format === "anthropic") move.signature = prefixSignature(body);
    const reply = REPLIES[format].reply(move);
    if (!body.stream && !path.endsWith("streamGenerateContent"))
      return response.writeHead(200, json).end(JSON.stringify(reply));
    response.writeHead(200, { ...json, "content-type": "text/event-stream" });
    for (const event of REPLIES[format].events(reply))
      response.write(
        `${event.type ? `event: ${event.type}\n` : ""}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`,
      );
    response.end();
  });
  return { origin, requests, refusals: () => requests.filter(({ refusal }) => refusal) };
}
