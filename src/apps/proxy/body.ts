import type { IncomingMessage } from "node:http";
import { promisify } from "node:util";
import zlib from "node:zlib";
import { dig } from "../../base/json/object.ts";
import { Refusal } from "./guards.ts";

type Decompress = (
  bytes: Buffer,
  options: { maxOutputLength: number },
  done: (error: Error | null, result: Buffer) => void,
) => void;

const DECOMPRESSORS = new Map<unknown, Decompress | undefined>([
  ["gzip", zlib.gunzip],
  ["deflate", zlib.inflate],
  ["br", zlib.brotliDecompress],
  // From Node 22.15 on.
  ["zstd", (zlib as { zstdDecompress?: Decompress }).zstdDecompress],
]);

const tooLarge = (limit: number): Refusal =>
  new Refusal(413, `the body is larger than ${limit} bytes. Raise --max-body, or send less.`);

/** The chunks of a stream until it ends or passes `limit` bytes. The rest is left in the stream. */
export async function readUpTo(stream: IncomingMessage, limit: number): Promise<{ chunks: Buffer[]; size: number }> {
  const read = { chunks: [] as Buffer[], size: 0 };
  for await (const chunk of stream.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    read.chunks.push(chunk);
    read.size += chunk.length;
    if (read.size > limit) break;
  }
  return read;
}

export async function readBody(request: IncomingMessage, limit: number): Promise<Buffer> {
  if (Number(request.headers["content-length"]) > limit) throw tooLarge(limit);
  const { chunks, size } = await readUpTo(request, limit);
  if (size > limit) throw tooLarge(limit);
  // Shared memory reaches a worker thread without a copy.
  const body = Buffer.from(new SharedArrayBuffer(size));
  chunks.reduce((at, chunk) => at + chunk.copy(body, at), 0);
  return body;
}

/** The body as it is, if it cannot be decompressed. It then passes through as no JSON. */
export async function decompressed(body: Buffer, encoding: string | undefined, limit: number): Promise<Buffer> {
  const decompress = DECOMPRESSORS.get(encoding?.toLowerCase());
  if (!decompress) return body;
  return promisify(decompress)(body, { maxOutputLength: limit }).catch((error: unknown) => {
    if (dig(error, "code") === "ERR_BUFFER_TOO_LARGE") throw tooLarge(limit);
    return body;
  });
}
