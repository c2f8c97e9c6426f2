import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

/** UTF-8, or the UTF-16 that a byte order mark announces. Throws on anything else. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
}
