// JSON and JSON Lines. A clip is one record with its field names: a minified object, or a row of a table.
import { type Clip, fenced, gapCounting, gapOf, joinedLines, type Reader } from "../clip.ts";
import { asTable, keyName, terseFields } from "./json-table.ts";
import { jsonIn, objectJson, type Value } from "./json-tree.ts";
import { hiddenRows, identityOf, type Rows, salienceOfRows } from "./rows.ts";

/** Reads a long string, which may be a log, a page, or JSON again. */
type ReadString = (text: string) => Clip;

interface Style {
  readString: ReadString;
  terse: boolean;
}

/** A longer value is no part of its record's own clip. A string may be longer, since a record is little use without it. */
const LONGEST = { value: 300, string: 600 };
/** Tools put a line or two before their JSON. */
const LONGEST_PREFACE = 300;
const MOST_COMPARED_FIELDS = 40;
const MOST_NAMED_KEYS = 3;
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

function recordClip(record: Value, path: string, style: Style): Clip {
  const own: [string, Value][] = [];
  const parts: Clip[] = [];
  const keys: string[] = [];
  for (const [key, value] of record.fields ?? []) {
    const at = path ? `${path}.${keyName(key)}` : keyName(key);
    const part =
      asTable(value, at, style.terse) ??
      (isLong(value) || value.items?.[0]?.fields ? untabledClip(value, at, style) : undefined);
    if (!part) own.push([key, value]);
    else {
      parts.push(part);
      keys.push(at);
    }
  }
  const text =
    own.length > 0 || parts.length === 0
      ? labelled(path, style.terse && own.length > 0 ? terseFields(own) : objectJson(own))
      : "";
  const scalars = scalarsOf(record);
  const identity = identityOf(
    scalars.map(([key]) => key),
    scalars.map(([, value]) => value),
  );
  const ownClip = { text, salience: path || identity ? 0 : OUTERMOST, isHeading: !text, identity };
  if (parts.length === 0) return ownClip;
  const gapOfKeys = (hidden: readonly string[]): string =>
    hidden.length > MOST_NAMED_KEYS ? gapCounting(hidden.length, "field") : gapOf(hidden.join(", "));
  // The parts of an inner record need its own fields, to say whose they are. Those of the outermost have their call.
  if (path || !text) return { ...ownClip, parts, gap: (first, end) => gapOfKeys(keys.slice(first, end)) };
  const around = (body: string, hidden: readonly number[]): string => {
    if (hidden.length === 0) return body;
    const gap = hidden[0] === 0 ? gapOf("other fields") : gapOfKeys(hidden.map((i) => keys[i - 1] ?? ""));
    return `${body}${body.includes("\n") ? "\n" : " "}${gap}`;
  };
  return { text: "", salience: 0, isHeading: true, identity, parts: [ownClip, ...parts], around };
}

/** An object with many fields is a map, whose entries make sense one by one. */
function mapClip(fields: readonly [string, Value][], path: string, style: Style): Clip {
  const parts = fields.map(([key, value]) => clipOf(value, path ? `${path}.${keyName(key)}` : keyName(key), style));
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

function listClip(items: readonly Value[], path: string, style: Style): Clip {
  if (items.every((item) => !item.fields && !item.items && !isLong(item))) return scalarsClip(items, path);
  const records = items.map((item) => new Map(scalarsOf(item)));
  const columns = [...new Set(records.flatMap((record) => [...record.keys()]))].slice(0, MOST_COMPARED_FIELDS);
  const rows: Rows = { columns, cells: records.map((record) => columns.map((key) => record.get(key) ?? "")) };
  const salience = salienceOfRows(rows);
  const parts = items.map((item, i) => ({ ...clipOf(item, `${path}[${i}]`, style), salience: salience[i] ?? 0 }));
  const around = (body: string, hidden: readonly number[]): string =>
    joinedLines(hidden.length > 0 && labelled(path, hiddenRows(rows, hidden, "item")), body);
  return { text: "", salience: 0, isHeading: true, parts, around };
}

function untabledClip(value: Value, path: string, style: Style): Clip {
  const { fields, items, string } = value;
  if (fields)
    return fields.length > MOST_COMPARED_FIELDS ? mapClip(fields, path, style) : recordClip(value, path, style);
  if (items?.length === 1 && items[0]?.fields) return recordClip(items[0], `${path}[0]`, style);
  if (!isLong(value)) return { text: labelled(path, value.json), salience: 0 };
  if (items) return listClip(items, path, style);
  const around = (body: string): string => `${path}:\n${fenced(body)}`;
  return { text: `${path}:`, salience: 0, isHeading: true, parts: [style.readString(string ?? value.json)], around };
}

function clipOf(value: Value, path: string, style: Style): Clip {
  return asTable(value, path, style.terse) ?? untabledClip(value, path, style);
}

export const jsonReader =
  (readString: ReadString): Reader =>
  (text, { file, terse = false }) => {
    const start = text.slice(0, LONGEST_PREFACE).search(/^\s{0,8}[[{]/m);
    // An edit quotes a file's lines, so they stay as they are. JSON Lines and minified files are data.
    const hasLinesToEdit = file && !/\.(jsonl|ndjson)$/.test(file) && text.trimEnd().includes("\n");
    const value = start < 0 || hasLinesToEdit ? undefined : jsonIn(text.slice(start).trimStart());
    const preface = text.slice(0, start).trim();
    const clip = value && clipOf(value, "", { readString, terse });
    return clip && preface ? { text: preface, salience: OUTERMOST, parts: [clip], gap: () => gapOf("JSON") } : clip;
  };
