// What the text in the search box matches.
import { valueFinder } from "../../values.ts";
import type { PageConversation } from "../page-data.ts";

export interface Query {
  holds(text: string): boolean;
  /** For marking the matches. */
  pattern: RegExp;
  isExact: boolean;
}

/** JSON inside JSON doubles its backslashes. Seven stand before a quote that was escaped three times. */
const ESCAPES = String.raw`\\{1,7}`;

/** A run of white space, a quote or slash with any backslashes before it, a run of backslashes, or one character. */
const PART = /\s+|\\*["/]|\\+|./gsu;

const literal = (text: string): string =>
  Array.from(text, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`).join("");

/** The character as JSON may write it, such as `\u00e9`. */
function asCodes(character: string): string {
  const codes = character.split("").map((unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));
  return codes.map((code) => `${ESCAPES}u${code}`).join("");
}

/** Each of these can match a text in only one way, so that a long query never backtracks far. */
function patternOf(part: string): string {
  if (/^[\dA-Za-z]$/.test(part)) return part;
  if (/^\s/.test(part)) return String.raw`(?:\s|${ESCAPES}[nrt])+`;
  if (part.endsWith("\\")) return String.raw`\\{1,64}(?!\\)`;
  const character = part.replace(/^\\+/, "");
  const cases = new Set([character, character.toLowerCase(), character.toUpperCase()]);
  const plain = `${/["/]/.test(character) ? `(?:${ESCAPES})?` : ""}${literal(character)}`;
  return `(?:${[plain, ...Array.from(cases, asCodes)].join("|")})`;
}

/** The search for a value that an action used, by the rule of "served". */
export const exactly = (value: string): string => `"${value}"`;

/** Text is found in any letter case, inside words, and however often JSON has escaped it. */
export function queryOf(search: string, { calls }: PageConversation): Query | undefined {
  const wanted = search.trim();
  if (!wanted) return undefined;
  const value = wanted.slice(1, -1);
  if (wanted === exactly(value) && calls.some(({ needs }) => needs.includes(value))) {
    const find = valueFinder([value]);
    return {
      holds: (text) => (text.includes(value) || text.includes("\\u")) && find(text).length > 0,
      pattern: new RegExp(String.raw`(?<=^|[^\dA-Za-z]|\\[nrt])${literal(value)}(?![\dA-Za-z])`, "gu"),
      isExact: true,
    };
  }
  const pattern = new RegExp((wanted.match(PART) ?? []).map(patternOf).join(""), "giu");
  return { holds: (text) => text.search(pattern) >= 0, pattern, isExact: false };
}
