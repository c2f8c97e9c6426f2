// The strict provider, with embeddings, and with answers that the engine's own calls accept.
import { buffer } from "node:stream/consumers";
import { listen } from "../chat-server.ts";
import { strictProvider } from "../strict-provider.ts";

function decide(_call, body) {
  if (body.response_format)
    return { text: JSON.stringify({ answer: "Hello.", facts: [], memory: { facts: [], preferences: [], goals: [] } }) };
  return { text: JSON.stringify(body).includes("Key facts") ? "## Goals\n- Go on." : "Done." };
}

const letterCounts = (text) => [..."etaoinshr"].map((letter) => text.split(letter).length);

export async function docsProvider() {
  const provider = await strictProvider({ window: 128_000, decide });
  const origin = await listen(async (request, response) => {
    const body = await buffer(request);
    if (request.url.endsWith("/embeddings")) {
      const data = JSON.parse(body).input.map((text, index) => ({ index, embedding: letterCounts(text) }));
      return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ data }));
    }
    const reply = await fetch(provider.origin + request.url, { method: "POST", body });
    response.writeHead(reply.status, { "content-type": reply.headers.get("content-type") ?? "text/plain" });
    response.end(await reply.text());
  });
  return { ...provider, origin };
}
