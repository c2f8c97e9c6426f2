// The digests of cached plans. Writing one costs as much as many turns, and one can take ten times the memory of its plan,
// so those that are not in constant use are kept deflated.
import { deflateSync, inflateSync } from "fflate";
import { LRUCache } from "lru-cache";

/** docs/reference.md states these bounds. */
const MAX_BYTES = { texts: 4 * 2 ** 20, deflated: 16 * 2 ** 20 };
const RECORD_BYTES = 300;

const encoder = new TextEncoder();
const decoder = new TextDecoder();

const deflated = new LRUCache<number, Uint8Array>({
  maxSize: MAX_BYTES.deflated,
  sizeCalculation: (bytes) => RECORD_BYTES + bytes.buffer.byteLength,
});

const texts = new LRUCache<number, string>({
  maxSize: MAX_BYTES.texts,
  sizeCalculation: (text) => RECORD_BYTES + 2 * text.length,
  // A digest is well-formed text, so UTF-8 loses nothing.
  dispose(text, key, reason) {
    if (reason === "evict" && !deflated.get(key)) deflated.set(key, deflateSync(encoder.encode(text), { level: 1 }));
  },
});

let lastKey = 0;

/** Returns the key to ask for it by. */
export function keepDigest(digest: string): number {
  texts.set(++lastKey, digest);
  return lastKey;
}

export function pastDigest(key: number): string | undefined {
  const text = texts.get(key);
  const bytes = text === undefined ? deflated.get(key) : undefined;
  if (!bytes) return text;
  const inflated = decoder.decode(inflateSync(bytes));
  texts.set(key, inflated);
  return inflated;
}

export function forgetDigest(key: number): void {
  texts.delete(key);
  deflated.delete(key);
}
