import { dig, isObject, type JsonObject, objectsIn } from "../../base/json/object.ts";
import { DONE_EVENT, FORMATS, type Format, promptTokens, wireOf } from "../../core/formats/index.ts";
import type { KeepReply } from "../keep-reply.ts";
import { parsedBody } from "./edit.ts";
import { streamSplitter, textEvents } from "./stream-events.ts";

/** A longer document or event is passed on unread. */
const MOST_BYTES = 8 * 2 ** 20;
/** So is the rest of a longer stream. Most of a stream is framing, so this holds a few hundred thousand tokens. */
const MOST_STREAM_BYTES = 64 * 2 ** 20;

/** A gateway may answer in any provider's shape, whatever the route, so the paths of all formats are tried. */
const USAGE_PATHS = FORMATS.flatMap((format) => wireOf(format).endpoint?.usagePaths ?? []);

export interface ReplyListener {
  /** Gets the answer, if it finished, and the first usage that counts the prompt. It must not reject. */
  keep?: KeepReply | undefined;
  /** A stream may give several, each with some of the figures. */
  onUsage?: ((usage: JsonObject) => void) | undefined;
  onEvent?: ((json: string) => void) | undefined;
}

function usageIn(data: JsonObject): JsonObject | undefined {
  const path = USAGE_PATHS.find((keys) => dig(data, ...keys) != null);
  const found = path && dig(data, ...path);
  // Ollama has no object for usage: its count stands beside the answer.
  if (typeof found === "number") return { [String(path?.at(-1))]: found };
  return isObject(found) ? found : undefined;
}

/** Returns what takes each event's text. */
function eventReader(format: Format, isStream: boolean, listeners: ReplyListener[]): (json: string) => Promise<void> {
  const { answers } = wireOf(format);
  const keepers = listeners.flatMap(({ keep }) => keep ?? []);
  let follow = keepers.length > 0 ? answers.inStream() : undefined;
  let hasUsage = false;
  return async (json) => {
    for (const { onEvent } of listeners) onEvent?.(json);
    const data = json === "[DONE]" ? DONE_EVENT : parsedBody(json);
    // What is no JSON is an error, or a damaged part of the answer. Either way the answer is not known to be whole.
    if (typeof data !== "object") follow = undefined;
    // Gemini's stream may come as one document, which is a list of its events.
    for (const event of objectsIn([data].flat())) {
      const answer = follow && (isStream || event !== data ? follow(event) : answers.inReply(event));
      const usage = usageIn(event);
      if (usage) for (const { onUsage } of listeners) onUsage?.(usage);
      const facts = { answer, usage: !hasUsage && promptTokens(usage) ? usage : undefined };
      hasUsage ||= facts.usage !== undefined;
      if (answer?.length || facts.usage) await Promise.all(keepers.map((keep) => keep(facts)));
    }
  };
}

/**
 * Passes a reply on. The chunk that ends the answer waits until it is kept, so a client that has read the answer finds
 * it in the session. A reply that breaks off has no such chunk.
 */
export async function* watchReply(
  chunks: AsyncIterable<Uint8Array>,
  contentType: string,
  format: Format,
  listeners: ReplyListener[],
): AsyncGenerator<Uint8Array> {
  const ofStream = await streamSplitter(contentType);
  const readEvent = eventReader(format, ofStream !== undefined, listeners);
  let split: typeof ofStream = ofStream ?? textEvents();
  let [unread, total] = [0, 0];
  async function read(chunk?: Uint8Array): Promise<void> {
    try {
      for (const event of split?.(chunk) ?? []) {
        unread = 0;
        await readEvent(event);
      }
    } catch {
      // The client is the better judge of a reply that Holdall cannot read.
      split = undefined;
    }
  }

  let heldBack: Uint8Array | undefined;
  let mayEndAnswer: boolean | undefined;
  for await (const chunk of chunks) {
    if (heldBack) yield heldBack;
    unread += chunk.length;
    total += chunk.length;
    if (unread > MOST_BYTES || total > MOST_STREAM_BYTES) split = undefined;
    await read(chunk);
    // Any chunk of a document may be its last. But a list is a stream, so none of it may be held back.
    mayEndAnswer ??= !ofStream && chunk[0] !== "[".charCodeAt(0) && listeners.some(({ keep }) => keep);
    heldBack = mayEndAnswer && split ? chunk : undefined;
    if (!heldBack) yield chunk;
  }
  await read();
  if (heldBack) yield heldBack;
}

/** As `watchReply`, for the body of a `Response`. */
export function watchedBody(
  body: ReadableStream<Uint8Array>,
  contentType: string,
  format: Format,
  listeners: ReplyListener[],
): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  const next = () => reader.read() as Promise<IteratorResult<Uint8Array>>;
  const chunks = watchReply({ [Symbol.asyncIterator]: () => ({ next }) }, contentType, format, listeners);
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: (reason) => reader.cancel(reason),
  });
}
