// The strict provider, for real clients: they also ask for other routes, and Codex has items that the other suites lack.
import { buffer } from "node:stream/consumers";
import { listen } from "../chat-server.ts";
import { REPLIES } from "../provider-replies.ts";
import { prefixSignature, violations } from "../provider-rules.ts";
import { streamOf } from "../provider-streams.ts";

const GENERATES = /\/(messages|responses)$|enerateContent$/;

/** The rules of pairing and order hold for a call of code, or a search for tools, as for any other. */
function asPlainItems(input) {
  return input.flatMap((item) => {
    if (item.type === "additional_tools") return [];
    if (item.type?.startsWith("compaction")) return { role: "user", content: item.type };
    if (item.type === "custom_tool_call") return { ...item, type: "function_call", arguments: "{}" };
    return item.type === "custom_tool_call_output" ? { ...item, type: "function_call_output" } : item;
  });
}

function replyTo(format, body, move) {
  const reply = REPLIES[format].reply({ ...move, signature: format === "anthropic" && prefixSignature(body) });
  const call = reply.output?.at(-1);
  if (move.namespace) call.namespace = move.namespace;
  if (move.code) Object.assign(call, { type: "custom_tool_call", input: move.code });
  if (body.input?.at(-1).type === "compaction_trigger")
    reply.output = [{ type: "compaction", encrypted_content: "sealed" }];
  return reply;
}

/** `decide(body)` gives the model's move. Returns the origin, and each request with its fault, if any. */
export async function agentsProvider(format, decide) {
  const requests = [];
  const origin = await listen(async (request, response) => {
    const path = request.url.split("?")[0];
    const text = String(await buffer(request));
    const json = (status, value) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    if (/count_?tokens$/i.test(path)) return json(200, { input_tokens: 1000, totalTokens: 1000 });
    if (request.method !== "POST" || !GENERATES.test(path)) return json(404, {});

    const body = JSON.parse(text);
    const [fault] = violations(format, body.input ? { input: asPlainItems(body.input) } : body);
    requests.push({ url: request.url, headers: request.headers, text, body, fault });
    if (fault) return json(400, REPLIES[format].invalid(fault));
    const move = {
      id: `call_${requests.length}`,
      tokens: Math.round(text.length / 4),
      model: body.model,
      ...decide(body, text),
    };
    const reply = replyTo(format, body, move);
    if (!body.stream && !path.endsWith("streamGenerateContent")) return json(200, reply);
    const { type, chunks } = streamOf(REPLIES[format].events(reply));
    response.writeHead(200, { "content-type": type }).end(Buffer.concat(chunks));
  });
  return { origin, requests };
}
