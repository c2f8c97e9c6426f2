import { LRUCache } from "lru-cache";
import type { SizedPiece } from "../outline/outline.ts";
import { findValues, type ValueKind } from "./find-values.ts";

/** Of a longer piece, only the two ends are searched. */
export const SEARCHED_IN_PIECE = 100_000;
const MAX_BYTES = 16 * 2 ** 20;

export interface PieceValue {
  text: string;
  kind: ValueKind;
  key: string | undefined;
}

/** One cut searches most of what the last one did. A record keeps its piece's text alive, and so pays for it. */
const cache = new LRUCache<SizedPiece, PieceValue[]>({
  maxSize: MAX_BYTES,
  sizeCalculation: (values, { text }) => 300 + 4 * text.length + 120 * values.length,
});

function searchedText({ text }: SizedPiece): string {
  if (text.length <= SEARCHED_IN_PIECE) return text;
  // Whole lines only, so that no value is cut in two.
  const [head, tail] = [text.slice(0, SEARCHED_IN_PIECE / 2), text.slice(-SEARCHED_IN_PIECE / 2)];
  const [headEnd, tailStart] = [Math.max(head.lastIndexOf(" "), head.lastIndexOf(","), 0), tail.search(/[\s,]|$/)];
  return `${head.slice(0, headEnd)}\n${tail.slice(tailStart)}`;
}

/** The distinct values in a piece, in order, each with the first key that it is given. */
export function valuesOf(piece: SizedPiece): readonly PieceValue[] {
  let values = cache.get(piece);
  if (values) return values;
  const found = new Map<string, PieceValue>();
  findValues(searchedText(piece), (text, kind, key) => {
    if (!found.get(text)?.key) found.set(text, { text, kind, key });
  });
  values = [...found.values()];
  cache.set(piece, values);
  return values;
}
