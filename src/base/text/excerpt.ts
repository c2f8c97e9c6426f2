import { tidyBoundary } from "./boundary.ts";

const HEAD_SHARE = 0.6;

/** About `length` characters from the two ends of a text, with what `gap` says of the middle between them. */
export function headAndTail(text: string, length: number, gap: (middle: string) => string): string {
  const headLength = Math.floor(length * HEAD_SHARE);
  const reach = Math.min(120, Math.floor(length / 5));
  const headEnd = tidyBoundary(text, headLength, -1, reach);
  const tailStart = Math.max(headEnd, tidyBoundary(text, text.length - (length - headLength), 1, reach));
  return `${text.slice(0, headEnd)}${gap(text.slice(headEnd, tailStart))}${text.slice(tailStart)}`
    .trim()
    .toWellFormed();
}

/** The start of a text on one line, in at most `length` characters and an ellipsis. */
export function firstWords(text: string, length: number): string {
  const line = text
    .slice(0, length * 8)
    .replace(/\s+/g, " ")
    .trim();
  if (line.length <= length && text.length <= length * 8) return line.toWellFormed();
  return `${line.slice(0, tidyBoundary(line, length, -1, Math.floor(length / 2)))}…`.toWellFormed();
}
