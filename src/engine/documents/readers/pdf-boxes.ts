// A PDF holds only pieces of text and their positions. This gathers them into boxes: paragraphs, headings and cells.
// Programs draw a page in reading order, column by column and cell by cell, so that order is kept.

/** Text and the rectangle that it takes. `top` and `bottom` are baselines, measured down the page. */
export interface Box {
  text: string;
  left: number;
  right: number;
  top: number;
  bottom: number;
  /** The font's size, and a name that tells it from the file's other fonts. */
  size: number;
  font: string;
}

/** Stands for a hyphen that ended a line, until `mendHyphens` decides on it. Unicode keeps this code for such uses. */
export const LINE_END_HYPHEN = "\ufdd0";

/** Distances, in font sizes. */
const EM = { sameLine: 0.6, space: 0.15, cellGap: 0.75, nextLine: 1.6, doubleSpaced: 2.6 };
/** The bullet or number of a list item or heading stands apart from its text, but is no cell. */
const MARKER = /^([•◦▪▫■●○–·*\-\ue000-\uf8ff]|\(?(\d{1,3}|[a-z]|[ivx]{1,5})[.)]|\d{1,2}(\.\d){1,4}\.?)$/;

const isOnLine = (line: Box, next: Box): boolean =>
  Math.abs(next.top - line.bottom) < EM.sameLine * Math.max(line.size, next.size) && next.left > line.left;

function extend(line: Box, piece: Box): void {
  const isRaised = piece.size < line.size * 0.85 && line.top - piece.top > line.size * 0.2;
  const isApart = piece.left - line.right > EM.space * line.size;
  // Without the mark, 10² would be 102.
  line.text += `${isApart ? " " : ""}${isRaised ? "^" : ""}${piece.text}`;
  line.right = Math.max(line.right, piece.right);
  // A line that opens with a word in another size, such as a name in code, has the size of the rest.
  if (piece.text.length * 2 > line.text.length) line.size = piece.size;
}

/** Runs of text on one baseline, with no wide gap inside. */
function linesOf(pieces: readonly Box[]): Box[] {
  const lines: Box[] = [];
  for (const piece of pieces) {
    const line = lines.at(-1);
    if (!line || !isOnLine(line, piece)) lines.push({ ...piece });
    else if (line.text.length < 12 && MARKER.test(line.text) && !isOnLine(lines.at(-2) ?? line, line)) {
      const marker = /[\p{L}\p{N}]/u.test(line.text) ? line.text : "-";
      lines[lines.length - 1] = { ...piece, text: `${marker} ${piece.text}`, left: line.left };
    } else if (piece.left - line.right < EM.cellGap * line.size) extend(line, piece);
    else lines.push({ ...piece });
  }
  return lines;
}

export const overlap = (one: Box, other: Box): number =>
  Math.min(one.right, other.right) - Math.max(one.left, other.left);

function continues(box: Box, line: Box): boolean {
  const step = line.top - box.bottom;
  const isAlike = Math.abs(line.size - box.size) < 0.5;
  const isItem = MARKER.test(line.text.split(" ", 1)[0] ?? "");
  const isMidSentence = /[\p{L},-]$/u.test(box.text.slice(-1)) && /^\p{Ll}/u.test(line.text);
  const reach = (isMidSentence ? EM.doubleSpaced : EM.nextLine) * box.size;
  return isAlike && !isItem && step > 0 && step < reach && overlap(box, line) > 0;
}

/** Lines are joined, so that sentences and words that the page's edge broke are whole again. */
function joined(text: string, line: string): string {
  const end = text.slice(-2);
  if (end.endsWith("\u00ad")) return text.slice(0, -1) + line;
  if (/\p{L}[-\u2010]$/u.test(end)) return text.slice(0, -1) + LINE_END_HYPHEN + line;
  const isUnspaced = /[\u3000-\u9fff\uff00-\uffef]$/.test(end);
  return isUnspaced ? text + line : `${text} ${line}`;
}

/** Whether a line began although its first word had room on the one above, as in an address or a new paragraph. */
function startsAfresh(box: Box, above: Box, line: Box): boolean {
  if (/\p{Ll}-$/u.test(above.text.slice(-2)) && /^\p{Ll}/u.test(line.text)) return false;
  const [word = ""] = line.text.split(" ", 1);
  const width = ((line.right - line.left) * word.length) / line.text.length;
  return above.right + width + 2 * line.size < Math.max(box.right, line.right);
}

export function boxesOf(pieces: readonly Box[]): Box[] {
  const lines = linesOf(pieces);
  const boxes: Box[] = [];
  for (const [i, line] of lines.entries()) {
    const [box, next] = [boxes.at(-1), lines[i + 1]];
    // A line with a neighbour to its right starts a table's row, however close it is to the text above.
    const startsRow = next !== undefined && isOnLine(line, next);
    if (!box || startsRow || !continues(box, line)) {
      boxes.push({ ...line });
      continue;
    }
    box.text = startsAfresh(box, lines[i - 1] as Box, line) ? `${box.text}\n${line.text}` : joined(box.text, line.text);
    box.left = Math.min(box.left, line.left);
    box.right = Math.max(box.right, line.right);
    box.bottom = line.bottom;
  }
  return boxes;
}
