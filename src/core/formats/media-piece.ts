import { bytesOf } from "../../base/json/measure.ts";
import { decodeBase64, type Media } from "../tokens/media.ts";
import type { Piece } from "./piece.ts";

const TEXT_TYPE = /^text(\/|$)|[/+](json|xml|yaml|javascript)\b/;
const KINDS = ["image", "audio", "video"] as const;

/** Splits a source into its inline data and declared type. URLs and file ids have neither. */
function inlineData(source: unknown): { data?: string | Uint8Array | undefined; type?: string } {
  if (typeof source !== "string") return { data: typeof source === "object" && source ? bytesOf(source) : undefined };
  const start = source.slice(0, 256);
  const dataUrl = /^data:([^;,]*)[^,]*;base64,/.exec(start);
  if (dataUrl) return { data: source.slice(dataUrl[0].length), type: dataUrl[1] ?? "" };
  return /^[a-z][a-z0-9+.-]*:/i.test(start) ? {} : { data: source };
}

/** A piece for a file, given as base64, a data URL, bytes, or a reference to somewhere else. */
export function mediaPiece(mediaType: string, source: unknown, detail?: unknown): Piece {
  const { data, type } = inlineData(source);
  const actualType = type || mediaType;
  if (data !== undefined && TEXT_TYPE.test(actualType)) {
    return { kind: "media", text: new TextDecoder().decode(typeof data === "string" ? decodeBase64(data) : data) };
  }
  const media: Media = {
    kind: KINDS.find((kind) => actualType.startsWith(kind)) ?? "document",
    data,
    detail: typeof detail === "string" ? detail : undefined,
  };
  return { kind: "media", text: "", media };
}

/** The attachment with its name, which stays when the attachment itself must go. */
export const named = (piece: Piece, fileName: unknown): Piece =>
  typeof fileName === "string" && fileName ? { ...piece, fileName } : piece;
