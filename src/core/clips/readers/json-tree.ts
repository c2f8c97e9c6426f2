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

/** Each level copies the text below it, and each value's path repeats the keys above it. */
const MOST = { depth: 32, key: 500 };

export const objectJson = (fields: readonly [string, Value][]): string =>
  `{${fields.map(([key, { json }]) => `${JSON.stringify(key)}:${json}`).join(",")}}`;

const listOf = (items: Value[]): Value => ({ json: `[${items.map(({ json }) => json).join(",")}]`, items });

/** Returns nothing for a value that is too deep, or has too long a key. */
function valueAt(node: ValueNode, text: string, depth: number): Value | undefined {
  if (node.type !== "Object" && node.type !== "Array") {
    const json = text.slice(node.loc.start.offset, node.loc.end.offset);
    return node.type === "String" ? { json, string: node.value } : { json };
  }
  if (depth >= MOST.depth) return undefined;
  if (node.type === "Array") {
    const items = node.elements.map(({ value }) => valueAt(value, text, depth + 1));
    return items.every((item) => item !== undefined) ? listOf(items) : undefined;
  }
  const fields: [string, Value][] = [];
  for (const member of node.members) {
    const key = member.name.type === "String" ? member.name.value : member.name.name;
    const value = valueAt(member.value, text, depth + 1);
    if (!value || key.length > MOST.key) return undefined;
    fields.push([key, value]);
  }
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
  // The built-in parser is far quicker to refuse a text.
  if (!/^\s{0,64}[[{]/.test(text) || parseJson(text) === undefined) return undefined;
  try {
    return valueAt(parse(text).body, text, 0);
  } catch {
    // The parser recurses, so a very deep value overflows the stack.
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
