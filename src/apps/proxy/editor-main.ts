// The program that an editor's process runs. Its other end is editor-process.ts.

import { Socket } from "node:net";
import type { Transform } from "node:stream";
import { Worker } from "node:worker_threads";
import zlib from "node:zlib";
import { parsedBody } from "../../adapters/http/edit.ts";
import { HoldallError, messageOf } from "../../base/errors.ts";
import { Bytes } from "./bytes.ts";
import { type Answer, CHANNEL_FD, type Order, openChannel, type Task, TOO_LARGE } from "./channel.ts";
import { type Editor, type Outcome, openEditor } from "./editor.ts";

// A terminal or a service manager signals the whole group, and the proxy still has requests to finish.
for (const name of ["SIGINT", "SIGTERM", "SIGQUIT", "SIGHUP"]) process.on(name, () => {});

/** Beside the work on a body of this size, a full garbage collection takes little time. */
const COLLECTED_BYTES = 16 * 2 ** 20;

const socket = new Socket({ fd: CHANNEL_FD });
const running = new Map<number, AbortController>();
let editor: Editor | undefined;

const answer = openChannel<Answer, Order>(socket, ({ id, task }, body) => {
  if (task) void start(id, task, body);
  else running.get(id)?.abort();
});

socket.once("close", async () => {
  await editor?.close();
  process.exit();
});

const DECOMPRESSORS = new Map<unknown, (() => Transform) | undefined>([
  ["gzip", zlib.createGunzip],
  ["deflate", zlib.createInflate],
  ["br", zlib.createBrotliDecompress],
  // From Node 22.15 on.
  ["zstd", (zlib as { createZstdDecompress?: () => Transform }).createZstdDecompress],
]);

/** A body that cannot be decompressed stays as it is, and then passes as no JSON. */
async function decompressed(body: Bytes, encoding: string | undefined, limit: number): Promise<Bytes> {
  const create = DECOMPRESSORS.get(encoding?.toLowerCase());
  if (!create) return body;
  const plain = new Bytes(limit);
  try {
    for await (const chunk of create().end(body.view) as AsyncIterable<Buffer>) {
      if (plain.length + chunk.length > limit) throw new HoldallError(TOO_LARGE, "The body is too large.");
      plain.append(chunk);
    }
  } catch (error) {
    plain.release();
    if (error instanceof HoldallError) throw error;
    return body;
  }
  body.release();
  return plain;
}

/** V8 would keep a large body's text until the heap is full, and by then the process may be past its allowance. */
function parseAndRelease(body: Bytes): unknown {
  const isLarge = body.length > COLLECTED_BYTES;
  const value = parsedBody(body.view);
  body.release();
  if (isLarge) globalThis.gc?.();
  return value;
}

async function run(id: number, task: Task, sent: Bytes, signal: AbortSignal): Promise<Outcome | undefined> {
  if (task.kind === "open") {
    new Worker(new URL("../../engine/memory-guard.js", import.meta.url), { workerData: task.residentBytes });
    editor = await openEditor(task.settings);
    return undefined;
  }
  if (task.kind === "reply") return void (await editor?.keepReply(task.caller, task.json));
  const body = await decompressed(sent, task.encoding, task.limit);
  const waiting = setImmediate(() => answer({ kind: "waiting", id }));
  try {
    signal.throwIfAborted();
    let request: unknown;
    return await editor?.perform(task, () => (request ??= parseAndRelease(body)), signal);
  } finally {
    clearImmediate(waiting);
    body.release();
  }
}

async function start(id: number, task: Task, body: Bytes): Promise<void> {
  const cancelling = new AbortController();
  running.set(id, cancelling);
  try {
    const { result, text = "" } = (await run(id, task, body, cancelling.signal)) ?? {};
    // The proxy holds an answer until its client has read it, so a long one needs the room of the large editor.
    if (task.kind === "api" && task.call.isRepeatable && text.length > 2 * task.limit)
      throw new HoldallError(TOO_LARGE, "The answer is too large.");
    answer({ kind: "done", id, result }, Buffer.from(text));
  } catch (error) {
    const name = error instanceof Error ? error.name : "Error";
    const code = error instanceof HoldallError ? error.code : undefined;
    answer({ kind: "failed", id, name, code, message: messageOf(error) });
  } finally {
    running.delete(id);
    body.release();
  }
}
