// What the proxy and an editor say to each other. A message has a body beside it.
// Node's own channel would copy that body three times.

import type { Duplex } from "node:stream";
import { deserialize, serialize } from "node:v8";
import type { Attempt } from "../../adapters/http/edit.ts";
import type { Route } from "../../adapters/http/route.ts";
import type { RecallQuestion } from "../../core/recall/recall.ts";
import { Bytes } from "./bytes.ts";
import type { Caller } from "./caller.ts";
import type { EditorSettings, Overrides } from "./options.ts";

/** The editor's end of the socket between the two. */
export const CHANNEL_FD = 3;
/** The code of a task whose body is more than this editor takes. */
export const TOO_LARGE = "TOO_LARGE";

export interface ApiCall {
  method: string;
  url: string;
  hasBody: boolean;
  /** If its editor is lost, another may be given it. */
  isRepeatable: boolean;
}

/** What is to be done with a request's body. */
export type Work =
  | { kind: "edit"; attempt: Attempt; caller: Caller; overrides: Overrides }
  | { kind: "api"; call: ApiCall; caller: Caller }
  | { kind: "recall"; route: Route; question: RecallQuestion };

/** A body is sent beside its task as the client sent it, and may have `limit` bytes once decompressed. */
export type Task =
  | (Work & { encoding: string | undefined; limit: number })
  | { kind: "open"; settings: EditorSettings; residentBytes: number }
  | { kind: "reply"; caller: Caller; json: string };

/** An order with no task cancels the one of that id. */
export interface Order {
  id: number;
  task?: Task;
}

export type Answer = { id: number } & (
  | /** The task is only waiting, for the store or a model, so the editor can start another. */ { kind: "waiting" }
  | { kind: "done"; result: unknown }
  | { kind: "failed"; name: string; code: string | undefined; message: string }
);

/** The lengths of the message and of the body, which follow in that order. */
const PREFIX_BYTES = 8;

export type Send<Message> = (message: Message, body?: Bytes | Uint8Array) => void;

function copyOut(bytes: Bytes): Buffer {
  const copy = Buffer.from(bytes.view);
  bytes.release();
  return copy;
}

/** The receiver releases each body. A broken socket is left to whoever watches it close. */
export function openChannel<Sent, Received>(
  socket: Duplex,
  receive: (message: Received, body: Bytes) => void,
): Send<Sent> {
  function* readFrames(): Generator<number, never, Bytes> {
    for (;;) {
      const prefix = copyOut(yield PREFIX_BYTES);
      const message = deserialize(copyOut(yield prefix.readUInt32LE(0))) as Received;
      receive(message, yield prefix.readUInt32LE(4));
    }
  }
  const frames = readFrames();
  let wanted = frames.next().value;
  let part = new Bytes(wanted);
  socket.on("error", () => socket.destroy());
  socket.on("close", () => part.release());
  socket.on("data", (chunk: Buffer) => {
    for (let at = 0; at < chunk.length || wanted === 0; ) {
      const piece = chunk.subarray(at, at + wanted - part.length);
      part.append(piece);
      at += piece.length;
      if (part.length < wanted) return;
      wanted = frames.next(part).value;
      part = new Bytes(wanted);
    }
  });

  return (message, body = new Uint8Array()) => {
    const head = serialize(message);
    const prefix = Buffer.alloc(PREFIX_BYTES);
    prefix.writeUInt32LE(head.length, 0);
    prefix.writeUInt32LE(body.length, 4);
    socket.cork();
    socket.write(prefix);
    socket.write(head);
    if (body instanceof Bytes) socket.write(body.view, body.lend());
    else socket.write(body);
    socket.uncork();
  };
}
