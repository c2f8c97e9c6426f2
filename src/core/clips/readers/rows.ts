// What the readers of tables and of JSON lists share: which rows stand out, and what the hidden ones hold.
import { counted, grouped } from "../../../base/text/grouped.ts";
import { type Clip, gapOf, joinedLines } from "../clip.ts";
import { soundsLikeFailure } from "../failure.ts";
import { kindOf } from "../names.ts";
import { tally } from "./lines.ts";

export interface Rows {
  columns: readonly string[];
  /** Each row's values, by column. A missing one is empty. */
  cells: readonly (readonly string[])[];
}

/** Joins the values of the rows that make up one clip. */
export const AND = " and ";

/** A table whose rows are no longer than this is one clip, since a part of it would save little beside its header. */
const LONGEST_WHOLE = 260;
/** An id with only one value beside it is a reference to a record, and not that record. */
const LEAST_FIELDS = 3;
/** In fewer rows, nothing is rare. */
const LEAST_ROWS = 8;
/** A value is rare in at most this share of the rows, in a column whose values mostly repeat. */
const RARE_SHARE = 0.05;
/** A number is an outlier this many times the middle half's spread away from the median. */
const OUTLIER_SPREADS = 8;
const SALIENCE = { rare: 1, failure: 0.5, outlier: 0.7 };
const SUMMARY = { columns: 3, values: 3, length: 30 };
const ID_COLUMN = /(^|[_. -])(id|uuid|key|sku|number|code)$/i;
/** `orderId`, but not `paid`. */
const CAMEL_ID_COLUMN = /[a-z]I[dD]$/;
/** Unrelated records share these. */
const SHARED_CODE = /(status|exit|return|error|response|country|currency|language|zip|post(al)?)[_. -]code$/i;

function columnSalience(values: readonly string[]): (value: string) => number {
  const counts = tally(values);
  const repeated = values.filter(
    (value) => (counts.get(value) ?? 0) > values.length * RARE_SHARE && counts.get(value) !== 1,
  );
  if (repeated.length >= values.length * 0.8) {
    const failures = new Set(
      [...counts].flatMap(([value, count]) => (count < values.length / 2 && soundsLikeFailure(value) ? value : [])),
    );
    return (value) => {
      const count = counts.get(value) ?? 1;
      const rarity = count <= Math.max(1, values.length * RARE_SHARE) ? SALIENCE.rare / Math.sqrt(count) : 0;
      return Math.max(rarity, failures.has(value) ? SALIENCE.failure : 0);
    };
  }
  const numbers = Float64Array.from(values, Number).sort();
  const at = (share: number): number => numbers[Math.floor(numbers.length * share)] ?? 0;
  const reach = OUTLIER_SPREADS * (at(0.75) - at(0.25));
  return (value) => (Math.abs(Number(value) - at(0.5)) > reach ? SALIENCE.outlier : 0);
}

export function salienceOfRows({ columns, cells }: Rows): number[] {
  if (cells.length < LEAST_ROWS) return cells.map(() => 0);
  const tests = columns.map((_, column) => columnSalience(cells.map((row) => row[column] ?? "")));
  return cells.map((row) => tests.reduce((most, test, column) => Math.max(most, test(row[column] ?? "")), 0));
}

/** The field that tells a record from others: one called `id`, else the first that is named like an id and holds one. */
export function identityOf(columns: readonly string[], row: readonly string[]): Clip["identity"] {
  const holdsId = (key: string, i: number): boolean =>
    ID_COLUMN.test(key) || CAMEL_ID_COLUMN.test(key)
      ? Boolean(row[i]) && row[i] !== "null" && !SHARED_CODE.test(key)
      : i === 0 && kindOf(row[i] ?? "") === "id";
  const column = columns.includes("id") ? columns.indexOf("id") : columns.findIndex(holdsId);
  const value = row[column];
  return value && columns.length >= LEAST_FIELDS ? { key: columns[column] ?? "", values: value.split(AND) } : undefined;
}

/** `487 more rows, all status=delivered`, or with the count of each value where there are a few. */
export function hiddenRows({ columns, cells }: Rows, hidden: readonly number[], noun: string): string {
  const facts = (hidden.length < LEAST_ROWS ? [] : columns).flatMap((name, column) => {
    const counts = [...tally(hidden.map((row) => cells[row]?.[column] ?? ""))];
    const isBrief = counts.every(([value]) => value && value.length <= SUMMARY.length && !/[\r\n]/.test(value));
    if (counts.length > SUMMARY.values || !isBrief) return [];
    if (counts.length === 1) return `all ${name}=${counts[0]?.[0]}`;
    return counts.map(([value, count]) => `${grouped(count)} with ${name}=${value}`).join(", ");
  });
  return gapOf([counted(hidden.length, `more ${noun}`), ...facts.slice(0, SUMMARY.columns)].join("; "));
}

/** A header with its rows. What is hidden is said first, where it cannot be read as a remark on the last row. */
export function tableClip(header: string, texts: readonly string[], rows: Rows, label = "", noun = "row"): Clip {
  if (texts.length < LEAST_ROWS && texts.join("").length <= LONGEST_WHOLE) {
    const identities = rows.cells.flatMap((row) => identityOf(rows.columns, row) ?? []);
    const identity = identities[0] && { key: identities[0].key, values: identities.flatMap(({ values }) => values) };
    return { text: joinedLines(label, header, ...texts), salience: 0, identity, header };
  }
  const salience = salienceOfRows(rows);
  const parts = texts.map((text, i) => ({
    text,
    salience: salience[i] ?? 0,
    identity: identityOf(rows.columns, rows.cells[i] ?? []),
  }));
  const around = (body: string, hidden: readonly number[]): string =>
    joinedLines([label, hidden.length > 0 && hiddenRows(rows, hidden, noun)].filter(Boolean).join(" "), header, body);
  return { text: joinedLines(label, header), salience: 0, isHeading: true, parts, around, header };
}
