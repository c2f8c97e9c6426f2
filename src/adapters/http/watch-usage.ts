import { dig, parseJson } from "../../base/json/object.ts";
import { FORMATS, promptTokens, wireOf } from "../../core/formats/index.ts";
import { createEventSplitter, type EventSplitter } from "./stream-events.ts";

/** A longer reply or event is passed on unread. */
const MOST_BYTES = 8 * 2 ** 20;

/** A gateway may answer in any provider's shape, whatever the route, so the paths of all formats are tried. */
const USAGE_PATHS = FORMATS.flatMap((format) => wireOf(format).endpoint?.usagePaths ?? []);

type Chunks = AsyncIterable<Uint8Array>;
export type RecordUsage = (usage: unknown) => Promise<void>;

function usageIn(json: string): unknown {
  // Most events of a stream hold no usage, and are not worth parsing.
  const paths = USAGE_PATHS.filter((path) => path.every((key) => json.includes(`"${key}"`)));
  const data = paths.length > 0 ? parseJson(json) : undefined;
  const path = paths.find((keys) => dig(data, ...keys) != null);
  const found = path && dig(data, ...path);
  // Ollama has no object for usage: its count stands beside the answer.
  const usage = typeof found === "number" ? { [String(path?.at(-1))]: found } : found;
  return promptTokens(usage) ? usage : undefined;
}

async function* fromEvents(chunks: Chunks, split: EventSplitter, record: RecordUsage): AsyncGenerator<Uint8Array> {
  let usage: unknown;
  let unread = 0;
  for await (const chunk of chunks) {
    if (!usage && unread < MOST_BYTES) {
      const events = split(chunk);
      unread = events.length > 0 ? 0 : unread + chunk.length;
      usage = events.map(usageIn).find(Boolean);
      if (usage) await record(usage);
    }
    yield chunk;
  }
}

async function* fromDocument(chunks: Chunks, record: RecordUsage): AsyncGenerator<Uint8Array> {
  const decoder = new TextDecoder();
  let text = "";
  let heldBack: Uint8Array | undefined;
  for await (const chunk of chunks) {
    // A reply that is a JSON list is a stream, so none of it may be held back.
    const isRead = text.length < MOST_BYTES && !text.startsWith("[");
    if (heldBack) yield heldBack;
    if (isRead) text += decoder.decode(chunk, { stream: true });
    heldBack = isRead && !text.startsWith("[") ? chunk : undefined;
    if (!heldBack) yield chunk;
  }
  const usage = usageIn(text);
  if (usage) await record(usage);
  if (heldBack) yield heldBack;
}

/** Passes a reply on, and records its usage before the client can act on it, so that it is matched with the right call. */
export function watchUsage(chunks: Chunks, contentType: string, record: RecordUsage): AsyncGenerator<Uint8Array> {
  // Usage only refines later counts, so a failure to record it must not break the reply.
  const tryToRecord: RecordUsage = (usage) => record(usage).catch(() => {});
  const split = createEventSplitter(contentType);
  return split ? fromEvents(chunks, split, tryToRecord) : fromDocument(chunks, tryToRecord);
}
