// Splits a streamed reply into its events, in each of the three ways that providers frame them.
import { createParser } from "eventsource-parser";
import { dig, parseJson } from "../../base/json/object.ts";
import { decodeBase64 } from "../../core/tokens/media.ts";

/** Takes a stream's next chunk, and returns the text of each event that it completes. */
export type EventSplitter = (chunk: Uint8Array) => string[];

function serverSentEvents(): EventSplitter {
  const decoder = new TextDecoder();
  const events: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => events.push(data) });
  return (chunk) => {
    parser.feed(decoder.decode(chunk, { stream: true }));
    return events.splice(0);
  };
}

function jsonLines(): EventSplitter {
  const decoder = new TextDecoder();
  let unfinished = "";
  return (chunk) => {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    return lines.filter((line) => line.trim());
  };
}

/** An AWS frame opens with its own length, its headers' length and a checksum, and closes with another checksum. */
const FRAME = { opening: 12, closing: 4 };

/** Bedrock's `invoke` wraps each of the model's own events, as base64. */
function unwrapped(payload: string): string {
  const wrapped = payload.includes('"bytes"') ? dig(parseJson(payload), "bytes") : undefined;
  return typeof wrapped === "string" ? new TextDecoder().decode(decodeBase64(wrapped)) : payload;
}

function joined(chunks: readonly Uint8Array[], length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

/** The stream is only watched on its way to a client, which checks the checksums and reads the headers. */
function awsFrames(): EventSplitter {
  let waiting: Uint8Array[] = [];
  let length = 0;
  let needed = FRAME.opening;
  return (chunk) => {
    waiting.push(chunk);
    length += chunk.length;
    if (length < needed) return [];
    let bytes = joined(waiting, length);
    const events: string[] = [];
    for (;;) {
      const view = new DataView(bytes.buffer, bytes.byteOffset);
      // A damaged length must still move the reading on.
      needed = bytes.length < FRAME.opening ? FRAME.opening : Math.max(view.getUint32(0), FRAME.opening);
      if (bytes.length < needed) break;
      const payload = bytes.subarray(FRAME.opening + view.getUint32(4), needed - FRAME.closing);
      events.push(unwrapped(new TextDecoder().decode(payload)));
      bytes = bytes.subarray(needed);
    }
    waiting = [bytes];
    length = bytes.length;
    return events;
  };
}

/** Undefined for a reply that is one document. */
export function createEventSplitter(contentType: string): EventSplitter | undefined {
  if (contentType.includes("event-stream")) return serverSentEvents();
  if (contentType.includes("amazon.eventstream")) return awsFrames();
  return contentType.includes("ndjson") ? jsonLines() : undefined;
}
