// The three ways in which providers frame a stream. AWS's frames are written by its own library.
import { EventStreamCodec } from "@smithy/eventstream-codec";

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

/** An event's type, by a field that only it has. The first match counts. */
const AWS_EVENT_TYPES = {
  bytes: "chunk",
  role: "messageStart",
  start: "contentBlockStart",
  delta: "contentBlockDelta",
  contentBlockIndex: "contentBlockStop",
  stopReason: "messageStop",
  usage: "metadata",
};

function awsFrame(event) {
  const [, type] = Object.entries(AWS_EVENT_TYPES).find(([field]) => field in event);
  const header = (value) => ({ type: "string", value });
  const headers = {
    ":message-type": header("event"),
    ":event-type": header(type),
    ":content-type": header("application/json"),
  };
  return codec.encode({ headers, body: Buffer.from(JSON.stringify(event)) });
}

const FRAMINGS = {
  events: {
    type: "text/event-stream",
    frame: (event) =>
      `${event.type ? `event: ${event.type}\n` : ""}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`,
  },
  lines: { type: "application/x-ndjson", frame: (event) => `${JSON.stringify(event)}\n` },
  aws: { type: "application/vnd.amazon.eventstream", frame: awsFrame },
  /** Bedrock's `invoke` wraps the model's own events. */
  wrapped: {
    type: "application/vnd.amazon.eventstream",
    frame: (event) => awsFrame({ bytes: Buffer.from(JSON.stringify(event)).toString("base64") }),
  },
};

/** Returns the content type, and one chunk of bytes for each event. */
export function streamOf(events, framing = "events") {
  const { type, frame } = FRAMINGS[framing];
  return { type, chunks: events.map((event) => Buffer.from(frame(event))) };
}
