import { visit } from "jsonc-parser";
import { describe, faultAt, invalidRequest } from "../../../base/errors.ts";
import { isObject, type JsonObject } from "../../../base/json/object.ts";
import { fieldIndex, type Row } from "./intents-row.ts";
import { jsonValues } from "./json-values.ts";
import type { Source } from "./read-text.ts";

function fieldOf(record: JsonObject, field: "text" | "intent"): unknown {
  return Object.values(record)[fieldIndex(Object.keys(record), field)];
}

function rowsWith(place: string, texts: unknown[], intent: string | null): Row[] {
  if (texts.length === 0) throw faultAt(place, "the list of examples is empty");
  return texts.map((text, i) => {
    const own = texts.length > 1 ? `${place}, example ${i + 1}` : place;
    if (typeof text !== "string") throw invalidRequest(`${own}: the text`, text, "a string");
    return { place: own, text: text.trim(), intent: intent?.trim() || null };
  });
}

/** `{ text, intent }`, or `{ name, examples }`. */
function recordRows(place: string, record: unknown): Row[] {
  if (!isObject(record)) throw invalidRequest(place, record, 'an object with "text" and "intent"');
  const intent = fieldOf(record, "intent");
  if (intent !== null && typeof intent !== "string" && typeof intent !== "number")
    throw invalidRequest(`${place}: "intent"`, intent, "a name, or null for text that is out of scope");
  return rowsWith(place, [fieldOf(record, "text")].flat(), intent === null ? null : String(intent));
}

/** JSON keeps only the last of two equal keys, which would lose an intent's examples without a word. */
function checkKeys({ name, text }: Source): void {
  const open: Set<string>[] = [];
  visit(text, {
    onObjectBegin: () => void open.push(new Set()),
    onObjectEnd: () => void open.pop(),
    onObjectProperty(key, _offset, _length, line) {
      if (open.at(-1)?.has(key))
        throw faultAt(`${name}, line ${line + 1}`, `${describe(key)} is there twice. Merge the two`);
      open.at(-1)?.add(key);
    },
  });
}

const isWrapper = (value: unknown): value is { intents: object } =>
  isObject(value) && (isObject(value.intents) || (Array.isArray(value.intents) && isObject(value.intents[0])));

export function jsonRows(source: Source): Row[] {
  const { name } = source;
  const values = jsonValues(source);
  if (values.length > 1) return values.flatMap(({ value, line }) => recordRows(`${name}, line ${line}`, value));
  const whole = values[0]?.value;
  const value = isWrapper(whole) ? whole.intents : whole;
  if (Array.isArray(value)) return value.flatMap((record, i) => recordRows(`${name}, item ${i + 1}`, record));
  if (!isObject(value)) throw invalidRequest(name, value, "an object of intents, each with a list of examples");
  if (typeof fieldOf(value, "text") === "string") return recordRows(name, value);
  if (value.format === "holdall-router") throw faultAt(name, "this is a saved router. Name it with --load");
  const rows = Object.entries(value).flatMap(([intent, texts]) => {
    const place = `${name}, intent ${describe(intent)}`;
    if (!Array.isArray(texts)) throw invalidRequest(place, texts, "a list of examples");
    return rowsWith(place, texts, intent);
  });
  checkKeys(source);
  return rows;
}
