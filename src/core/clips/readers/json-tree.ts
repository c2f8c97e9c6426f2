// JSON as a tree that keeps each value's own spelling, so that no number is rounded and no key moves.
import { parse, type ValueNode } from "@humanwhocodes/momoa";
import { parseJson } from "../../../base/json/object.ts";
import { linesOf } from "./lines.ts";

export interface Value {
  /** Minified, with numbers and escapes as they were written. */
  json: string;
  /** For a string, its text. */
  string?: string;
  items?: Value[];
  fields?: [key: string, value: Value][];
}

/** The parser recurses, and each level copies the text below it. */
const MOST_DEPTH = 32;

function isShallow(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return levels > 0 && Object.values(value).every((item) => isShallow(item, levels - 1));
}

export const objectJson = (fields: readonly [string, Value][]): string =>
  `{${fields.map(([key, { json }]) => `${JSON.stringify(key)}:${json}`).join(",")}}`;

const listOf = (items: Value[]): Value => ({ json: `[${items.map(({ json }) => json).join(",")}]`, items });

function valueAt(node: ValueNode, text: string): Value {
  if (node.type === "Array") return listOf(node.elements.map(({ value }) => valueAt(value, text)));
  if (node.type !== "Object") {
    const json = text.slice(node.loc.start.offset, node.loc.end.offset);
    return node.type === "String" ? { json, string: node.value } : { json };
  }
  const fields = node.members.map(({ name, value }): [string, Value] => [
    name.type === "String" ? name.value : name.name,
    valueAt(value, text),
  ]);
  return { json: objectJson(fields), fields };
}

/** A result is parsed for its call's line, and straight after that for its clips. */
let last: { text: string; value: Value | undefined } | undefined;
const MOST_REMEMBERED = 200_000;

function documentIn(text: string): Value | undefined {
  if (last?.text === text) return last.value;
  const value = parsed(text);
  last = text.length <= MOST_REMEMBERED ? { text, value } : undefined;
  return value;
}

function parsed(text: string): Value | undefined {
  const plain = /^\s{0,64}[[{]/.test(text) ? parseJson(text) : undefined;
  if (plain === undefined || !isShallow(plain, MOST_DEPTH)) return undefined;
  try {
    return valueAt(parse(text).body, text);
  } catch {
    // A repeated key can hide a value of any depth from the check above.
    return undefined;
  }
}

/** The object or list that a text holds. JSON Lines are read as a list. */
export function jsonIn(text: string): Value | undefined {
  const whole = documentIn(text);
  if (whole || !text.startsWith("{")) return whole;
  const items: Value[] = [];
  for (const line of linesOf(text).filter((each) => each.trim())) {
    const item = documentIn(line);
    if (!item) return undefined;
    items.push(item);
  }
  return listOf(items);
}
