// JSON.parse rounds long numbers and moves keys that look like integers to the front. Both change what a model reads.

/** A noncharacter: Unicode sets it aside for a program's internal use. */
const GUARD = "\ufdd0";
const FRAGILE = /\d{16}|"\d+"\s*:|\d[eE][+-]?\d{3}/;
const HOLDS_GUARD = /\ufdd0|\\ufdd0/i;
const NUMBER = /-?\d[\d.eE+-]*/g;
const GUARDED = /"\ufdd0(-?\d[\d.eE+-]*)\ufdd0"|\ufdd0/g;

export interface ExactJson {
  /** Numbers that parsing would round are strings in it, and keys that it would move have a prefix. */
  value: unknown;
  /** Writes `value`, or an edited copy of it, with those numbers and keys as they were. */
  stringify(value: unknown, indent?: number): string;
}

function stringEnd(json: string, start: number): number {
  for (let end = json.indexOf('"', start + 1); ; end = json.indexOf('"', end + 1)) {
    let slashes = 0;
    while (json[end - 1 - slashes] === "\\") slashes++;
    if (slashes % 2 === 0) return end + 1;
  }
}

/** Takes valid JSON. */
function guarded(json: string): string {
  const guardNumber = (literal: string): string =>
    /[\d.]{16}|[eE][+-]?\d{3}/.test(literal) && String(Number(literal)) !== literal
      ? `"${GUARD}${literal}${GUARD}"`
      : literal;
  const parts: string[] = [];
  let from = 0;
  for (let start = json.indexOf('"'); start >= 0; start = json.indexOf('"', from)) {
    const end = stringEnd(json, start);
    const string = json.slice(start, end);
    const moves = string.length < 13 && /^"\d+"$/.test(string) && /^\s*:/.test(json.slice(end, end + 64));
    parts.push(json.slice(from, start).replace(NUMBER, guardNumber), moves ? `"${GUARD}${string.slice(1)}` : string);
    from = end;
  }
  return parts.join("") + json.slice(from).replace(NUMBER, guardNumber);
}

/** Throws as JSON.parse does. */
export function parseExact(json: string): ExactJson {
  const value: unknown = JSON.parse(json);
  const safe = FRAGILE.test(json) && !HOLDS_GUARD.test(json) ? guarded(json) : json;
  if (safe.length === json.length)
    return { value, stringify: (edited, indent) => JSON.stringify(edited, null, indent) };
  return {
    value: JSON.parse(safe),
    stringify: (edited, indent) => JSON.stringify(edited, null, indent).replace(GUARDED, "$1"),
  };
}

/** JSON text with the numbers and keys as they were, for values that have been through the store. */
export const unguarded = (json: string): string =>
  json.replace(/"\ufdd0(-?\d[\d.eE+-]*)\ufdd0"|(?<=")\ufdd0(?=\d+":)/g, "$1");
