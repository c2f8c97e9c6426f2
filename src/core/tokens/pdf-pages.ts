import { strFromU8, Unzlib } from "fflate";

const PAGE = /\/Type\s{0,8}\/Page(?![A-Za-z])/g;
const OBJECT_STREAM = /\/Type\s{0,8}\/ObjStm[\s\S]{0,400}?stream\r?\n/g;
/** Stops a small file from unpacking into a huge one. */
const MAX_UNPACKED_BYTES = 32 * 2 ** 20;
const INFLATE_STEP = 4096;

const countPages = (text: string): number => text.match(PAGE)?.length ?? 0;

function inflate(bytes: Uint8Array, maxBytes: number): string {
  let text = "";
  const stream = new Unzlib((chunk) => {
    text += strFromU8(chunk, true);
  });
  for (let at = 0; at < bytes.length; at += INFLATE_STEP) {
    stream.push(bytes.subarray(at, at + INFLATE_STEP));
    if (text.length > maxBytes) throw new RangeError("The PDF unpacks to too much data.");
  }
  return text;
}

/** The number of page objects in a PDF, or undefined for a file that is encrypted, damaged or no PDF. */
export function pdfPages(bytes: Uint8Array): number | undefined {
  const text = strFromU8(bytes, true);
  if (!text.slice(0, 1024).includes("%PDF-")) return undefined;
  let pages = countPages(text);
  let [room, readUpTo] = [MAX_UNPACKED_BYTES, 0];
  try {
    // Most files written since PDF 1.5 keep their pages in compressed object streams.
    for (const match of text.matchAll(OBJECT_STREAM)) {
      const start = match.index + match[0].length;
      if (start < readUpTo) continue;
      readUpTo = text.indexOf("endstream", start);
      if (readUpTo < 0) return undefined;
      const objects = inflate(bytes.subarray(start, readUpTo), room);
      room -= objects.length;
      pages += countPages(objects);
    }
  } catch {
    return pages || undefined;
  }
  return pages || undefined;
}
