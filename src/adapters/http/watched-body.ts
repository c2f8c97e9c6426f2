import type { Format } from "../../core/formats/index.ts";
import type { KeepReply } from "../keep-reply.ts";
import { watchReply } from "./watch-reply.ts";

/** The same bytes, whose answer and usage reach `keep` as the client reads them. */
export function watchedBody(
  body: ReadableStream<Uint8Array>,
  contentType: string,
  format: Format,
  keep: KeepReply,
): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  const source = {
    [Symbol.asyncIterator]: () => ({ next: () => reader.read() as Promise<IteratorResult<Uint8Array>> }),
  };
  const chunks = watchReply(source, contentType, format, keep);
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: (reason) => reader.cancel(reason),
  });
}
