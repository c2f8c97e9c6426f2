import type { Family } from "./families.ts";
import { imageCost, imageSize } from "./image-cost.ts";
import { byteLength, leadingBytes, type Media } from "./media.ts";
import { pdfPages } from "./pdf-pages.ts";

export interface Cost {
  tokens: number;
  /** The request does not reveal this cost, so `tokens` is a high guess. */
  unknown: boolean;
}

// Guesses for files that cannot be read. docs/counting.md states them.
const REMOTE = { pages: 10, audioSeconds: 300, videoSeconds: 60 };
const BYTES_PER_PAGE = 20_000;
const MOST_PAGES = 1000;
/** Low bit rates, so that the length comes out long: 32 and 256 kbit/s. */
const BYTES_PER_SECOND = { audio: 4000, video: 32_000 };

function wavBytesPerSecond(data: string | Uint8Array): number | undefined {
  const header = leadingBytes(data, 48);
  if (header.length < 32 || String.fromCharCode(...header.subarray(8, 16)) !== "WAVEfmt ") return undefined;
  return new DataView(header.buffer, header.byteOffset).getUint32(28, true) || undefined;
}

export function mediaCost({ kind, data, detail }: Media, family: Family, requestDetail?: string): Cost {
  switch (kind) {
    case "image": {
      const size = data === undefined ? undefined : imageSize(data);
      const tokens = imageCost(family.image, size, detail ?? requestDetail);
      return { tokens, unknown: !size && family.image.by !== "level" && detail !== "low" };
    }
    case "document": {
      if (data === undefined) return { tokens: REMOTE.pages * family.page, unknown: true };
      const bytes = leadingBytes(data, byteLength(data));
      const pages = pdfPages(bytes) ?? Math.min(MOST_PAGES, 1 + Math.floor(bytes.length / BYTES_PER_PAGE));
      // Even with the pages known, the text on them is not.
      return { tokens: pages * family.page, unknown: true };
    }
    case "audio": {
      const rate = data === undefined ? undefined : wavBytesPerSecond(data);
      const seconds = data === undefined ? REMOTE.audioSeconds : byteLength(data) / (rate ?? BYTES_PER_SECOND.audio);
      return { tokens: Math.ceil(seconds) * family.audioSecond, unknown: rate === undefined };
    }
    case "video": {
      const seconds = data === undefined ? REMOTE.videoSeconds : byteLength(data) / BYTES_PER_SECOND.video;
      return { tokens: Math.ceil(seconds) * family.videoSecond, unknown: true };
    }
  }
}
