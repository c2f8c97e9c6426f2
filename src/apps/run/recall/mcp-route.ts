// The recall tool as an MCP server, on the proxy's own port.
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createMcpHandler, type McpHttpHandler } from "@modelcontextprotocol/server";
import { recallSpec } from "../../../adapters/tools.ts";
import { HoldallError } from "../../../base/errors.ts";
import type { JsonObject } from "../../../base/json/object.ts";
import { checkQuestion, type RecallQuestion } from "../../../core/recall/recall.ts";
import type { Passage } from "../../../core/search/passage.ts";
import { serverOf } from "../../mcp/server.ts";
import { Bytes } from "../../proxy/bytes.ts";
import { isSameSecret } from "../../proxy/caller.ts";
import type { Lanes } from "../../proxy/lanes.ts";
import { Refusal } from "../../proxy/refusal.ts";
import type { OwnRoute } from "../../proxy/server.ts";
import type { SeenRequests } from "./seen-requests.ts";

async function answer(question: RecallQuestion, seen: SeenRequests, lanes: Lanes): Promise<Passage[]> {
  checkQuestion(question);
  const [asker, ...others] = await seen.askersOf(question);
  if (!asker) throw new HoldallError("NOT_FOUND", "The conversation that asked this is not at hand. Ask again.");
  if (others.length > 0)
    throw new HoldallError("INVALID_OPTIONS", "Another conversation has just asked the same. Ask with another query.");
  const { route, encoding } = asker;
  const body = new Bytes(asker.body.length);
  body.append(asker.body);
  const arrival = { body, encoding, signal: new AbortController().signal };
  const done = await lanes.perform({ kind: "recall", route, question }, arrival).finally(body.release);
  done.body.release();
  return done.result as Passage[];
}

export function mcpRoute(seen: SeenRequests, token: string, onRecall: () => void): OwnRoute {
  const recall = recallSpec<Lanes>((question, lanes) => answer(question, seen, lanes));
  /** Its answer is an object, since Gemini CLI fails a call whose answer is a JSON list. */
  async function run(input: JsonObject, lanes: Lanes): Promise<object> {
    const results = await recall.run(input, lanes);
    onRecall();
    return { results };
  }
  let handler: McpHttpHandler | undefined;
  return async (request, response, lanes) => {
    if (!isSameSecret(request.headers.authorization ?? "", `Bearer ${token}`))
      throw new Refusal(403, "the bearer token of the MCP server is missing or wrong.");
    handler ??= createMcpHandler(() => serverOf([{ ...recall, run: (input) => run(input, lanes) }]));
    const { method = "GET" } = request;
    const headers = Object.entries(request.headers).map(([name, value]): [string, string] => [name, String(value)]);
    const body = method === "POST" ? (Readable.toWeb(request) as ReadableStream) : null;
    const reply = await handler.fetch(new Request("http://localhost/", { method, headers, body, duplex: "half" }));
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).flushHeaders();
    await pipeline(reply.body ?? [], response);
  };
}
