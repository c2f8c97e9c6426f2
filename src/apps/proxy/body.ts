// Reads requests' bodies, each once there is room for it. Until then its bytes stay with the client.
import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { Bytes } from "./bytes.ts";
import { MOST_LARGE_WAITING, ORDINARY_BYTES, ORDINARY_ROOM_BYTES, PATIENCE_MS } from "./limits.ts";
import { tooLarge } from "./refusal.ts";
import { Room, type Share } from "./room.ts";

/** A request as it arrived. */
export interface Arrival {
  body: Bytes;
  encoding: string | undefined;
  /** Aborts when the client leaves. */
  signal: AbortSignal;
}

/** Leaving the loop early leaves the rest in the stream. */
export const chunksOf = (stream: Readable): AsyncIterable<Buffer> => stream.iterator({ destroyOnReturn: false });

export type BodyReader = ReturnType<typeof createBodyReader>;

export function createBodyReader(limit: number) {
  const ordinary = new Room(ORDINARY_ROOM_BYTES);
  const large = new Room(limit, MOST_LARGE_WAITING);

  /** The body keeps its room until it is released. */
  async function read(request: IncomingMessage, signal: AbortSignal): Promise<Arrival> {
    const isChunked = request.headers["transfer-encoding"] !== undefined;
    const most = isChunked ? limit : Number(request.headers["content-length"] ?? 0);
    if (most > limit) throw tooLarge(limit);
    const body = new Bytes(most);
    const arrival = { body, encoding: request.headers["content-encoding"], signal };
    if (most === 0) return arrival;

    let share: Share | undefined;
    body.onFreed = () => share?.resize(0);
    async function reserve(bytes: number): Promise<number> {
      // A client that sends nothing must not keep its room, but it is not to blame for a wait.
      request.socket.setTimeout(0);
      const next = await (bytes > ORDINARY_BYTES ? large : ordinary).take(bytes, signal);
      share?.resize(0);
      share = next;
      request.socket.setTimeout(PATIENCE_MS);
      return bytes;
    }

    try {
      let reserved = await reserve(isChunked ? Math.min(most, ORDINARY_BYTES) : most);
      for await (const chunk of chunksOf(request)) {
        if (body.length + chunk.length > most) throw tooLarge(limit);
        // Growing in one step means that no two bodies can each wait for the other's room.
        if (body.length + chunk.length > reserved) reserved = await reserve(most);
        body.append(chunk);
      }
      share?.resize(body.length);
      return arrival;
    } catch (error) {
      body.release();
      throw error;
    } finally {
      request.socket?.setTimeout(0);
    }
  }

  return { read, waiting: () => ordinary.waiting + large.waiting };
}
