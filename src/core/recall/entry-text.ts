import { forEachLeaf } from "../../base/json/leaves.ts";
import { parseJson } from "../../base/json/object.ts";
import { attachmentName } from "../digest/lines.ts";
import type { Piece } from "../formats/index.ts";

/** JSON as it is, then each string that JSON had to escape as it was, so that code and logs can be read and copied. */
function readableJson(json: string): string {
  if (!json.includes("\\")) return json;
  const parsed = parseJson(json);
  // Parsing would round large integers.
  if (parsed === undefined || /[:,[]\s?-?\d{16}/.test(json)) return json;
  const lines: string[] = [];
  forEachLeaf(parsed, (leaf, path) => lines.push(path.length > 0 ? `${path.join(".")}: ${leaf}` : String(leaf)));
  return lines.join("\n");
}

function pieceText(piece: Piece): string {
  const text = piece.json ? readableJson(piece.text) : piece.text;
  if (piece.kind === "call") return `${piece.name}(${text})`;
  return piece.media ? `[${attachmentName(piece)}]` : text;
}

/** The pieces that an entry's text is made of, each with its own text. Media are only named, after the rest. */
export function shownPieces(pieces: readonly Piece[]): { piece: Piece; text: string }[] {
  const spoken = pieces.filter((piece) => piece.kind !== "opaque");
  const shown = spoken.length > 0 ? spoken : pieces;
  return [...shown.filter((piece) => !piece.media), ...shown.filter((piece) => piece.media)]
    .map((piece) => ({ piece, text: pieceText(piece) }))
    .filter(({ text }) => text);
}

/** All that an entry says, as one text. */
export const entryText = (pieces: readonly Piece[]): string =>
  shownPieces(pieces)
    .map(({ text }) => text)
    .join("\n");
