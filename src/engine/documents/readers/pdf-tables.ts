// Finds the tables of a PDF: boxes that stand side by side, in the same columns row after row.
import { type Box, overlap } from "./pdf-boxes.ts";

/** A taller box is a column of running text. In font sizes. */
const TALLEST_CELL = 15;
const MOST_COLUMNS = 60;

/** The boxes of a page, with those that stand side by side in one list. */
export function bandsOf(boxes: readonly Box[]): Box[][] {
  const bands: Box[][] = [];
  const isShort = ({ top, bottom, size }: Box): boolean => bottom - top < TALLEST_CELL * size;
  for (const box of boxes) {
    const band = bands.at(-1) ?? [];
    const last = band.at(-1);
    const isLevel = (other: Box): boolean => box.top < other.bottom + box.size && other.top < box.bottom + box.size;
    const isBeside = last && box.left >= last.right && isShort(box) && isShort(last) && band.length < MOST_COLUMNS;
    if (isBeside && band.some(isLevel)) band.push(box);
    else bands.push([box]);
  }
  return bands;
}

/** A printed spreadsheet leaves no more than a space between cells. This splits a line where a word starts a column. */
function splitAtColumns(box: Box, columns: readonly Box[]): Box[] {
  const { text, left, right, size } = box;
  const column = columns.find((next) => next.left > left + size / 4 && next.left < right);
  if (!column || box.bottom > box.top) return [box];
  // Only the width of the whole line is known, so the places of its words are estimates.
  const miss = (space: number): number => Math.abs(left + ((right - left) * (space + 1)) / text.length - column.left);
  const [space] = Array.from(text.matchAll(/ /g), ({ index }) => index).sort((a, b) => miss(a) - miss(b));
  if (space === undefined || miss(space) > size) return [box];
  const rest = { ...box, text: text.slice(space + 1), left: column.left };
  return [{ ...box, text: text.slice(0, space), right: column.left - size / 4 }, ...splitAtColumns(rest, columns)];
}

/**
 * A band's texts by column, or nothing if it does not fit them. Each box must have one column to itself, so that
 * no value is put under a name that it does not stand under on the page.
 */
export function cellsUnder(columns: readonly Box[], boxes: readonly Box[]): string[] | undefined {
  const split = boxes.length < columns.length ? boxes.flatMap((box) => splitAtColumns(box, columns)) : boxes;
  const band = split.length === columns.length ? split : boxes;
  const cells = columns.map(() => "");
  // A name may be centred over values that keep to one side, and then the two do not overlap.
  const isOneForOne = band.length === columns.length;
  for (const [i, box] of band.entries()) {
    const reached = columns.flatMap((column, n) => (overlap(column, box) > 0 ? n : []));
    const column = isOneForOne ? i : reached[0];
    if (column === undefined || cells[column] || reached.some((n) => n !== column)) return undefined;
    cells[column] = box.text;
  }
  return cells;
}

/** The columns, widened to take in a row that fills them all. Rows with empty cells are then easier to place. */
export function widened(columns: readonly Box[], band: readonly Box[]): readonly Box[] {
  if (band.length !== columns.length) return columns;
  return columns.map((column, i) => {
    const { left, right } = band[i] as Box;
    return { ...column, left: Math.min(column.left, left), right: Math.max(column.right, right) };
  });
}
