// JSON and JSON Lines. A clip is one record with its field names: a minified object, or a row of a table.
import { type Clip, fenced, gapCounting, gapOf, joinedLines, type Reader } from "../clip.ts";
import { asTable, keyName } from "./json-table.ts";
import { jsonIn, objectJson, type Value } from "./json-tree.ts";
import { hiddenRows, identityOf, type Rows, salienceOfRows } from "./rows.ts";

/** Reads a long string, which may be a log, a page, or JSON again. */
type ReadString = (text: string) => Clip;

/** A longer value is no part of its record's own clip. A string may be longer, since a record is little use without it. */
const LONGEST = { value: 300, string: 600 };
/** Tools put a line or two before their JSON. */
const LONGEST_PREFACE = 300;
const MOST_COMPARED_FIELDS = 40;
const SCALARS_IN_CLIP = 20;
/** The outermost record says what the rest is, and how the call went. */
const OUTERMOST = 0.5;

const labelled = (path: string, json: string): string => (path ? `${path}: ${json}` : json);
const isLong = ({ json, string }: Value): boolean =>
  json.length > (string === undefined ? LONGEST.value : LONGEST.string);
const scalarsOf = ({ fields = [] }: Value): [string, string][] =>
  fields.flatMap(([key, { json, string, items, fields: inner }]) =>
    items || inner ? [] : [[keyName(key), string ?? json]],
  );

function recordClip(record: Value, path: string, readString: ReadString): Clip {
  const own: [string, Value][] = [];
  const parts: Clip[] = [];
  const keys: string[] = [];
  for (const [key, value] of record.fields ?? []) {
    const at = path ? `${path}.${keyName(key)}` : keyName(key);
    const part = asTable(value, at) ?? (isLong(value) ? untabledClip(value, at, readString) : undefined);
    if (!part) own.push([key, value]);
    else {
      parts.push(part);
      keys.push(at);
    }
  }
  const text = own.length > 0 || parts.length === 0 ? labelled(path, objectJson(own)) : "";
  const scalars = scalarsOf(record);
  const identity = identityOf(
    scalars.map(([key]) => key),
    scalars.map(([, value]) => value),
  );
  const gap = (first: number, end: number): string =>
    end - first > 4 ? gapCounting(end - first, "field") : gapOf(keys.slice(first, end).join(", "));
  return { text, salience: path ? 0 : OUTERMOST, isHeading: !text, identity, ...(parts.length > 0 && { parts, gap }) };
}

/** An object with many fields is a map, whose entries make sense one by one. */
function mapClip(fields: readonly [string, Value][], path: string, readString: ReadString): Clip {
  const parts = fields.map(([key, value]) =>
    clipOf(value, path ? `${path}.${keyName(key)}` : keyName(key), readString),
  );
  const gap = (first: number, end: number): string => gapCounting(end - first, "field");
  return { text: "", salience: 0, isHeading: true, parts, gap };
}

function scalarsClip(items: readonly Value[], path: string): Clip {
  const parts: Clip[] = [];
  for (let first = 0; first < items.length; first += SCALARS_IN_CLIP) {
    const some = items.slice(first, first + SCALARS_IN_CLIP).map(({ json }) => json);
    parts.push({ text: `${path}[${first}-${first + some.length - 1}]: [${some.join(",")}]`, salience: 0 });
  }
  const gap = (first: number, end: number): string =>
    gapCounting(Math.min(end * SCALARS_IN_CLIP, items.length) - first * SCALARS_IN_CLIP, "item");
  return { text: "", salience: 0, isHeading: true, parts, gap };
}

function listClip(items: readonly Value[], path: string, readString: ReadString): Clip {
  if (items.every((item) => !item.fields && !item.items && !isLong(item))) return scalarsClip(items, path);
  const records = items.map((item) => new Map(scalarsOf(item)));
  const columns = [...new Set(records.flatMap((record) => [...record.keys()]))].slice(0, MOST_COMPARED_FIELDS);
  const rows: Rows = { columns, cells: records.map((record) => columns.map((key) => record.get(key) ?? "")) };
  const salience = salienceOfRows(rows);
  const parts = items.map((item, i) => ({ ...clipOf(item, `${path}[${i}]`, readString), salience: salience[i] ?? 0 }));
  const around = (body: string, hidden: readonly number[]): string =>
    joinedLines(hidden.length > 0 && labelled(path, hiddenRows(rows, hidden, "item")), body);
  return { text: "", salience: 0, isHeading: true, parts, around };
}

function untabledClip(value: Value, path: string, readString: ReadString): Clip {
  const { fields, items, string } = value;
  if (fields)
    return fields.length > MOST_COMPARED_FIELDS
      ? mapClip(fields, path, readString)
      : recordClip(value, path, readString);
  if (!isLong(value)) return { text: labelled(path, value.json), salience: 0 };
  if (items) return listClip(items, path, readString);
  const around = (body: string): string => `${path}:\n${fenced(body)}`;
  return { text: `${path}:`, salience: 0, isHeading: true, parts: [readString(string ?? value.json)], around };
}

function clipOf(value: Value, path: string, readString: ReadString): Clip {
  return asTable(value, path) ?? untabledClip(value, path, readString);
}

export const jsonReader =
  (readString: ReadString): Reader =>
  (text, { file }) => {
    const start = text.slice(0, LONGEST_PREFACE).search(/^\s{0,8}[[{]/m);
    // An edit quotes a file's lines, so they stay as they are. JSON Lines and minified files are data.
    const hasLinesToEdit = file && !/\.(jsonl|ndjson)$/.test(file) && text.trimEnd().includes("\n");
    const value = start < 0 || hasLinesToEdit ? undefined : jsonIn(text.slice(start).trimStart());
    const preface = text.slice(0, start).trim();
    const clip = value && clipOf(value, "", readString);
    return clip && preface ? { text: preface, salience: OUTERMOST, parts: [clip], gap: () => gapOf("JSON") } : clip;
  };
