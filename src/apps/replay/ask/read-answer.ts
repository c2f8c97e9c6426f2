import { HoldallError } from "../../../base/errors.ts";
import { parseExact } from "../../../base/json/exact.ts";
import { dig, isObject, type JsonObject, parseJson } from "../../../base/json/object.ts";
import { type Piece, promptTokens, readPieces, type Wire } from "../../../core/formats/index.ts";
import type { Answer } from "./asked.ts";
import { Unanswered } from "./post.ts";

function piecesIn(wire: Wire, reply: JsonObject): Piece[] {
  try {
    return wire.answers.inReply(reply).flatMap((entry) => readPieces(wire, entry, "answer").pieces);
  } catch (error) {
    throw error instanceof HoldallError ? new Unanswered(`The reply cannot be read: ${error.message}`) : error;
  }
}

/** What the model said and called, in the body of a reply. */
export function readAnswer(wire: Wire, body: string): Answer {
  if (!isObject(parseJson(body))) throw new Unanswered("The reply is no JSON object. Check --upstream.");
  const reply = parseExact(body) as JsonObject;
  const pieces = piecesIn(wire, reply);
  const text = pieces.flatMap((piece) => (piece.kind === "text" ? piece.text : [])).join("\n");
  const calls = pieces.flatMap(({ kind, name = "", text }) => (kind === "call" ? { tool: name, arguments: text } : []));
  if (!text.trim() && calls.length === 0) throw new Unanswered("The reply holds neither text nor a call.");
  // Ollama's count is a field of the reply itself.
  const usages = [...(wire.endpoint?.usagePaths ?? []).map((path) => dig(reply, ...path)), reply];
  return { text, calls, promptTokens: usages.map(promptTokens).find((tokens) => tokens !== undefined) };
}
