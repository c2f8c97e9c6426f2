import { createParser } from "eventsource-parser";
import { dig, parseJson } from "../../base/json/object.ts";
import { promptTokens } from "../../core/formats/usage.ts";

/** A longer reply or event is passed on unread. */
const MOST_BYTES = 8 * 2 ** 20;

function usageIn(json: string): unknown {
  const data = /"usage/.test(json) ? parseJson(json) : undefined;
  const usage =
    dig(data, "usage") ?? dig(data, "usageMetadata") ?? dig(data, "response", "usage") ?? dig(data, "message", "usage");
  return promptTokens(usage) ? usage : undefined;
}

async function* fromEvents(
  chunks: AsyncIterable<Uint8Array>,
  record: (usage: unknown) => Promise<void>,
): AsyncGenerator<Uint8Array> {
  const decoder = new TextDecoder();
  let usage: unknown;
  let unread = 0;
  const parser = createParser({
    onEvent({ data }) {
      usage ??= usageIn(data);
      unread = 0;
    },
  });
  for await (const chunk of chunks) {
    if (!usage && unread < MOST_BYTES) {
      unread += chunk.length;
      parser.feed(decoder.decode(chunk, { stream: true }));
      if (usage) await record(usage);
    }
    yield chunk;
  }
}

async function* fromDocument(
  chunks: AsyncIterable<Uint8Array>,
  record: (usage: unknown) => Promise<void>,
): AsyncGenerator<Uint8Array> {
  const decoder = new TextDecoder();
  let text = "";
  let closing: Uint8Array | undefined;
  for await (const chunk of chunks) {
    // A list is a stream of Gemini's.
    const isRead = text.length < MOST_BYTES && !text.startsWith("[");
    if (closing) yield closing;
    if (isRead) text += decoder.decode(chunk, { stream: true });
    closing = isRead && !text.startsWith("[") ? chunk : undefined;
    if (!closing) yield chunk;
  }
  const usage = usageIn(text);
  if (usage) await record(usage);
  if (closing) yield closing;
}

/** Passes a reply on, and records its usage before the client can act on it, so that it is matched with the right call. */
export function watchUsage(
  chunks: AsyncIterable<Uint8Array>,
  contentType: string,
  record: (usage: unknown) => Promise<void>,
): AsyncGenerator<Uint8Array> {
  // Calibration is a refinement, and never worth a reply.
  const quietly = (usage: unknown): Promise<void> => record(usage).catch(() => {});
  return (contentType.includes("event-stream") ? fromEvents : fromDocument)(chunks, quietly);
}
