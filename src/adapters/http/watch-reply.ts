// Reads a provider's reply on its way to the client, for the answer and the usage.
import { parseExact } from "../../base/json/exact.ts";
import { dig, isObject, type JsonObject, objectsIn } from "../../base/json/object.ts";
import { DONE_EVENT, FORMATS, type FollowAnswer, type Format, promptTokens, wireOf } from "../../core/formats/index.ts";
import type { KeepReply, ReplyFacts } from "../keep-reply.ts";
import { createEventSplitter, type EventSplitter } from "./stream-events.ts";

/** A longer reply or event is passed on unread. */
const MOST_BYTES = 8 * 2 ** 20;
/** So is the rest of a longer stream. Most of a stream is framing, so this holds a few hundred thousand tokens. */
const MOST_STREAM_BYTES = 64 * 2 ** 20;

/** A gateway may answer in any provider's shape, whatever the route, so the paths of all formats are tried. */
const USAGE_PATHS = FORMATS.flatMap((format) => wireOf(format).endpoint?.usagePaths ?? []);

type Chunks = AsyncIterable<Uint8Array>;

function parsed(json: string): unknown {
  if (json === "[DONE]") return DONE_EVENT;
  try {
    return parseExact(json);
  } catch {
    return undefined;
  }
}

function usageIn(data: JsonObject): unknown {
  const path = USAGE_PATHS.find((keys) => dig(data, ...keys) != null);
  const found = path && dig(data, ...path);
  // Ollama has no object for usage: its count stands beside the answer.
  const usage = typeof found === "number" ? { [String(path?.at(-1))]: found } : found;
  return promptTokens(usage) ? usage : undefined;
}

function factsIn(events: JsonObject[], follow: FollowAnswer): ReplyFacts {
  return { answer: events.map((event) => follow(event)).find(Boolean), usage: events.map(usageIn).find(Boolean) };
}

async function* fromEvents(
  chunks: Chunks,
  split: EventSplitter,
  format: Format,
  keep: KeepReply,
): AsyncGenerator<Uint8Array> {
  const follow = wireOf(format).answers.inStream();
  let hasUsage = false;
  let unread = 0;
  let total = 0;
  for await (const chunk of chunks) {
    total += chunk.length;
    if (unread < MOST_BYTES && total < MOST_STREAM_BYTES) {
      const events = split(chunk);
      unread = events.length > 0 ? 0 : unread + chunk.length;
      const { answer, usage } = factsIn(objectsIn(events.map(parsed)), follow);
      const newUsage: unknown = hasUsage ? undefined : usage;
      hasUsage ||= newUsage !== undefined;
      if (answer?.length || newUsage) await keep({ answer, usage: newUsage });
    }
    yield chunk;
  }
}

function factsInDocument(json: string, format: Format): ReplyFacts {
  const { answers } = wireOf(format);
  const reply = parsed(json);
  if (isObject(reply)) return { answer: answers.inReply(reply), usage: usageIn(reply) };
  return factsIn(objectsIn(reply), answers.inStream());
}

async function* fromDocument(chunks: Chunks, format: Format, keep: KeepReply): AsyncGenerator<Uint8Array> {
  const decoder = new TextDecoder();
  let text = "";
  let isList: boolean | undefined;
  let heldBack: Uint8Array | undefined;
  for await (const chunk of chunks) {
    if (heldBack) yield heldBack;
    const isRead = text.length < MOST_BYTES;
    if (isRead) text += decoder.decode(chunk, { stream: true });
    if (text) isList ??= text.startsWith("[");
    // A reply that is a JSON list is a stream, so none of it may be held back.
    heldBack = isRead && !isList ? chunk : undefined;
    if (!heldBack) yield chunk;
  }
  const { answer, usage } = factsInDocument(text, format);
  if (answer?.length || usage) await keep({ answer, usage });
  if (heldBack) yield heldBack;
}

/**
 * Passes a reply on. The chunk that ends the answer waits until `keep` has it, so a client that has read
 * the answer finds it in the session. A reply that breaks off has no such chunk. `keep` must not reject.
 */
export function watchReply(
  chunks: Chunks,
  contentType: string,
  format: Format,
  keep: KeepReply,
): AsyncGenerator<Uint8Array> {
  const split = createEventSplitter(contentType);
  return split ? fromEvents(chunks, split, format, keep) : fromDocument(chunks, format, keep);
}
