// Splits a reply into its events, in each of the ways that providers frame them.
import { createParser } from "eventsource-parser";
import { dig, parseJson } from "../../base/json/object.ts";
import { decodeBase64 } from "../../core/tokens/media.ts";

/** Stands for an event whose frame says that it is an error, whatever its text. */
export const FAILURE = "[FAILED]";

/** Takes a reply's next chunk, or nothing at its end, and returns the text of each event that this completes. */
export type EventSplitter = (chunk?: Uint8Array) => string[];

function textReader(): (chunk?: Uint8Array) => string {
  const decoder = new TextDecoder();
  return (chunk) => decoder.decode(chunk, { stream: chunk !== undefined });
}

function serverSentEvents(): EventSplitter {
  const textOf = textReader();
  const events: string[] = [];
  const parser = createParser({
    onEvent({ event = "", data }) {
      if (/error|exception|fail/i.test(event)) events.push(FAILURE);
      else if (data && event !== "ping") events.push(data);
    },
    // llama.cpp's server writes `error:` in place of `data:`.
    onError: ({ field, line }) => void (/error/i.test(field ?? line ?? "") && events.push(FAILURE)),
  });
  return (chunk) => {
    parser.feed(chunk ? textOf(chunk) : "\n\n");
    return events.splice(0);
  };
}

/** Splits at each `separator`. With none, the reply is one document. */
export function textEvents(separator?: string): EventSplitter {
  const textOf = textReader();
  let unfinished = "";
  return (chunk) => {
    const events = separator ? textOf(chunk).split(separator) : [textOf(chunk)];
    events[0] = unfinished + events[0];
    unfinished = chunk ? (events.pop() ?? "") : "";
    return events.filter((event) => event.trim());
  };
}

const utf8 = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);
/** An AWS frame opens with its own length, in this many bytes. */
const LENGTH_BYTES = 4;

async function awsFrames(): Promise<EventSplitter> {
  const { EventStreamCodec } = await import("@smithy/core/event-streams");
  const codec = new EventStreamCodec(utf8, (text) => new TextEncoder().encode(text));
  function eventIn(frame: Uint8Array): string {
    const { headers, body } = codec.decode(frame);
    if (headers[":message-type"]?.value !== "event") return FAILURE;
    // Bedrock's `invoke` wraps each of the model's own events, as base64.
    const wrapped = headers[":event-type"]?.value === "chunk" ? dig(parseJson(utf8(body)), "bytes") : undefined;
    return utf8(typeof wrapped === "string" ? decodeBase64(wrapped) : body);
  }
  let rest = new Uint8Array();
  return (chunk = new Uint8Array()) => {
    const bytes = new Uint8Array(rest.length + chunk.length);
    bytes.set(rest);
    bytes.set(chunk, rest.length);
    const events: string[] = [];
    for (rest = bytes; rest.length >= LENGTH_BYTES; ) {
      const length = new DataView(rest.buffer, rest.byteOffset).getUint32(0);
      if (rest.length < length) break;
      events.push(eventIn(rest.subarray(0, length)));
      rest = rest.subarray(length);
    }
    return events;
  };
}

/** Undefined for a reply that is one document. A splitter throws if the framing is damaged. */
export async function streamSplitter(contentType: string): Promise<EventSplitter | undefined> {
  if (contentType.includes("event-stream")) return serverSentEvents();
  if (contentType.includes("amazon.eventstream")) return awsFrames();
  return contentType.includes("ndjson") ? textEvents("\n") : undefined;
}
