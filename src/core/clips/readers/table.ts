// CSV, TSV, and tables drawn with bars, as in Markdown or psql. A clip is a row as it was written, under the header.
import { parse } from "csv-parse/browser/esm/sync";
import { type Clip, gapCounting, type Reader } from "../clip.ts";
import { linesOf, shareMatching } from "./lines.ts";
import { tableClip } from "./rows.ts";

const DELIMITERS = [",", "\t", ";"];
const LEAST_ROWS = 3;
/** A column's name is short, and is neither a number nor code. */
const COLUMN_NAME = /^(?![\d\s.]+$)[^{}=\n]{0,60}$/;
const RULE = /^[\s|:+─┼-]{3,2000}$/;

const cellsBetweenBars = (line: string): string[] =>
  line
    .trim()
    .replace(/^\||\|$/g, "")
    .split(/(?<!\\)\|/)
    .map((cell) => cell.trim());

function readBars(lines: readonly string[]): Clip | undefined {
  const rule = lines.findIndex((line, i) => RULE.test(line) && line.includes("-") && lines[i - 1]?.includes("|"));
  if (rule < 0 || shareMatching(lines, /\|/) < 0.7) return undefined;
  const after = lines.findIndex((line, i) => i > rule && (!line.includes("|") || RULE.test(line)));
  const end = after < 0 ? lines.length : after;
  // Rows of a second table must not stand under the first one's header.
  if (lines.slice(end + 1).some((line) => line.includes("|"))) return undefined;
  const texts = lines.slice(rule + 1, end);
  const rows = { columns: cellsBetweenBars(lines[rule - 1] ?? ""), cells: texts.map(cellsBetweenBars) };
  const sections = [lines.slice(0, rule - 1), texts, lines.slice(end)].filter((section) => section.length > 0);
  const parts = sections.map((section) =>
    section === texts
      ? tableClip(lines.slice(rule - 1, rule + 1).join("\n"), texts, rows)
      : { text: section.join("\n"), salience: 0.5 },
  );
  const gap = (first: number, last: number): string => gapCounting(sections.slice(first, last).flat().length, "line");
  return { text: "", salience: 0, isHeading: true, parts, gap };
}

function readDelimited(text: string, header: string): Clip | undefined {
  const [delimiter = ","] = DELIMITERS.toSorted((a, b) => header.split(b).length - header.split(a).length);
  const names = header.split(delimiter);
  if (names.length < 2 || !names.every((name) => COLUMN_NAME.test(name)) || /[.!?]\s?$/.test(header)) return undefined;
  if (!names.slice(1).every((name) => name.trim())) return undefined;
  try {
    const options = { delimiter, raw: true, bom: true, relax_quotes: true, skip_empty_lines: true };
    const [first, ...records] = parse(text, options) as unknown as { record: string[]; raw: string }[];
    if (!first || records.length < LEAST_ROWS) return undefined;
    const asWritten = ({ raw }: { raw: string }): string => raw.replace(/^[\r\n]+|\r?\n?$/g, "");
    const rows = { columns: first.record, cells: records.map(({ record }) => record) };
    return tableClip(asWritten(first), records.map(asWritten), rows);
  } catch {
    // Its rows have different numbers of fields, so it is no table.
    return undefined;
  }
}

export const readTable: Reader = (text, { file }) => {
  const lines = linesOf(text);
  if (lines.length <= LEAST_ROWS || (file && !/\.(csv|tsv|txt)$/i.test(file))) return undefined;
  return readBars(lines) ?? readDelimited(text, lines[0] ?? "");
};
