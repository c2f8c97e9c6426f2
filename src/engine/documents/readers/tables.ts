// Writes the tables of every kind of file in one way, so that a row always reads the same.
import type { Draft, Line } from "./draft.ts";
import { LONGEST_HEADING, onOneLine, type Place } from "./layout.ts";

export interface Row {
  cells: readonly string[];
  place: Place;
}

/** In a longer row, values are too far from the header, so each is written beside its column's name. */
const LONGEST_ROW = 1200;
/** A header is looked for in this many rows. */
export const OPENING_ROWS = 50;
/** A title fills less than this share of the columns that the fullest row does. */
const TITLE_SHARE = 0.6;

export const filledCells = ({ cells }: Row): string[] => cells.filter((cell) => cell.trim());

/** How many rows of titles and remarks stand above the table proper, as they often do in a spreadsheet. */
export function titleRowsOf(rows: readonly Row[]): number {
  const opening = rows.slice(0, OPENING_ROWS);
  const firstFilled = ({ cells }: Row): number => cells.findIndex((cell) => cell.trim());
  const left = Math.min(...opening.map(firstFilled));
  // A header may leave its corner empty.
  const widths = opening.map((row) => filledCells(row).length + Number(firstFilled(row) === left + 1));
  const fullest = Math.max(...widths);
  // A header with unnamed columns must not be taken for a title, so a title has few cells as well.
  const isTitle = (width: number): boolean => width <= 2 && width < fullest * TITLE_SHARE;
  return Math.max(
    0,
    widths.findIndex((width) => !isTitle(width)),
  );
}

/** Whether a first row names the columns. It does not if it has a price, date or id that is spelt as the one below is. */
export function namesColumns(first: Row, second: Row | undefined): boolean {
  const pattern = (cell = ""): string => cell.trim().replace(/\d+/g, "0");
  // Plain numbers may be years that head their columns.
  const isValue = (cell: string, i: number): boolean =>
    /\d/.test(cell) && pattern(cell) !== "0" && pattern(cell) === pattern(second?.cells[i]);
  return !first.cells.some(isValue);
}

const betweenBars = (cells: readonly string[]): string =>
  `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;

/** Under its first value, which most often says whose row it is. */
function writeByName(draft: Draft, names: readonly string[], { cells, place }: Row): void {
  const fields = cells.flatMap((cell, i) => (cell ? { text: names[i] ? `${names[i]}: ${cell}` : cell, place } : []));
  const owner = fields.length > 1 && (fields[0]?.text.length ?? 0) <= LONGEST_HEADING ? fields.shift() : undefined;
  draft.rows(owner, fields);
}

/** Rows with their cells on one line each, and without the empty columns at either side. */
function tidied(rows: readonly Row[]): Row[] {
  const all = rows.map(({ cells, place }) => ({ cells: cells.map(onOneLine), place }));
  const filled = all.filter(({ cells }) => cells.some(Boolean));
  const left = filled.reduce((least, { cells }) => Math.min(least, cells.findIndex(Boolean)), Infinity);
  const right = filled.reduce((most, { cells }) => Math.max(most, cells.findLastIndex(Boolean)), 0);
  return filled.map(({ cells, place }) => ({ cells: cells.slice(left, right + 1), place }));
}

export function writeTable(draft: Draft, header: Row | undefined, body: readonly Row[]): void {
  const rows = tidied(header ? [header, ...body] : body);
  const head = header && filledCells(header).length > 0 ? rows.shift() : undefined;
  const names = head?.cells ?? [];
  const namesLine = betweenBars(names);
  const headerLine = head && { text: `${namesLine}\n|${"-|".repeat(names.length)}`, place: head.place };
  if (rows.length === 0) draft.rows(headerLine, []);
  let waiting: Line[] = [];
  const writeWaiting = (): void => {
    if (waiting.length > 0) draft.rows(headerLine, waiting);
    waiting = [];
  };
  for (const row of rows) {
    const text = betweenBars(row.cells);
    // Pages, and files joined end to end, repeat their header.
    if (text === namesLine) continue;
    if (text.length <= LONGEST_ROW && namesLine.length <= LONGEST_ROW) waiting.push({ text, place: row.place });
    else {
      writeWaiting();
      writeByName(draft, names, row);
    }
  }
  writeWaiting();
}

/** One name for each column of a header of several rows: `Price / Members`. */
export function joinedHeader(rows: readonly Row[]): Row | undefined {
  const [first, last] = [rows[0], rows.at(-1)];
  if (!first || !last) return undefined;
  const length = rows.reduce((most, { cells }) => Math.max(most, cells.length), 0);
  const nameOf = (column: number): string => [...new Set(rows.flatMap(({ cells }) => cells[column] || []))].join(" / ");
  return { cells: Array.from({ length }, (_, column) => nameOf(column)), place: [first.place[0], last.place[1]] };
}

/** For a table that does not say which row is its header. */
export function writeFoundTable(draft: Draft, rows: readonly Row[]): void {
  const body = rows.filter((row) => filledCells(row).length > 0);
  for (const title of body.splice(0, titleRowsOf(body))) draft.paragraph(filledCells(title).join(" "), title.place);
  const header = body[0] && namesColumns(body[0], body[1]) ? body.shift() : undefined;
  writeTable(draft, header, body);
}
