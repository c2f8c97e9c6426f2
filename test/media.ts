// The smallest files that carry a size, a length or a page count, in base64.
import { deflateSync } from "node:zlib";

export function png(width, height, padding = 0) {
  const bytes = Buffer.alloc(33 + padding, 7);
  bytes.write("89504e470d0a1a0a0000000d49484452", "hex");
  bytes.writeUInt32BE(width, 16);
  bytes.writeUInt32BE(height, 20);
  return bytes.toString("base64");
}

export function wav(seconds) {
  const bytes = Buffer.alloc(seconds * 8000);
  bytes.write("RIFF....WAVEfmt ");
  bytes.writeUInt32LE(8000, 28);
  return bytes.toString("base64");
}

export function pdf(pages, compressed = false) {
  const objects = Buffer.from(`<< /Type /Pages >>\n${"<< /Type /Page >>\n".repeat(pages)}`);
  const body = compressed ? ["<< /Type /ObjStm >>\nstream\n", deflateSync(objects), "endstream"] : [objects];
  return Buffer.concat(["%PDF-1.7\n", ...body].map((part) => Buffer.from(part))).toString("base64");
}
