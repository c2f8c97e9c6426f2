// A Chat Completions endpoint on loopback, for the engine's own model calls.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { violations } from "./provider-rules.ts";

/** Listens until the test ends, and returns its origin. */
export async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** `answer` gets each body and returns text, or { text, finish }. */
export async function chatServer(answer) {
  const requests = [];
  const origin = await listen(async (request, response) => {
    const body = await json(request);
    requests.push({ body, headers: request.headers });
    const [message] = violations("openai-chat", body);
    response.writeHead(message ? 400 : 200, {
      "content-type": body.stream && !message ? "text/event-stream" : "application/json",
    });
    if (message) return response.end(JSON.stringify({ error: { message } }));
    const reply = answer(body);
    const { text = reply, finish = "stop" } = reply;
    if (!body.stream)
      return response.end(JSON.stringify({ choices: [{ message: { content: text }, finish_reason: finish }] }));
    for (const content of text.split(/(?= )/))
      response.write(`data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`);
    response.end("data: [DONE]\n\n");
  });
  return { baseURL: `${origin}/v1`, requests };
}
