// What the text in the search box matches, the calls that could see it, and where in the request it was.

import type { Stay } from "../../run.ts";
import { LETTER } from "../../values.ts";
import type { PageEntry, PagePiece } from "../inspector.ts";
import { entryAt, leadingStays, readTexts, sentTexts, type View } from "./view.ts";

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

/** The search for the whole of a value, by the rule of "served". */
export const exactly = (value: string): string => `"${value}"`;

/** Text is found however often JSON has escaped it, and unless it is in quotes, in any letter case and inside words. */
export function queryOf(search: string): Query | undefined {
  const typed = search.trim();
  if (!typed) return undefined;
  const isExact = /^["“].+["”]$/s.test(typed);
  const wanted = isExact ? typed.slice(1, -1) : typed;
  const source = (wanted.match(PART) ?? []).map(patternOf).join("");
  const start = new RegExp(`^${LETTER}`).test(wanted) ? String.raw`(?:(?<!${LETTER})|(?<=\\[nrt]))` : "";
  const end = new RegExp(`${LETTER}$`).test(wanted) ? `(?!${LETTER})` : "";
  const pattern = isExact ? new RegExp(start + source + end, "gu") : new RegExp(source, "giu");
  return { holds: (text) => text.search(pattern) >= 0, pattern, isExact };
}

export type Span = Pick<Stay, "from" | "until">;

export interface Sightings {
  /** The entries whose original holds the text. */
  indexes: number[];
  /** The first call whose history held it, or -1. */
  first: number;
  /** Both lists are in order, and their spans do not touch. */
  visible: Span[];
  /** In an entry, or in what came back beside one. */
  inEntries: Span[];
}

function merged(spans: readonly Span[]): Span[] {
  const result: Span[] = [];
  for (const { from, until } of spans.toSorted((a, b) => a.from - b.from)) {
    const last = result.at(-1);
    if (last && from <= last.until) last.until = Math.max(last.until, until);
    else if (from < until) result.push({ from, until });
  }
  return result;
}

export function sightingsOf(view: View, { holds }: Query): Sightings {
  const { conversation, result } = view;
  const shows = (entry: PageEntry, edits?: Stay["edits"]): boolean =>
    sentTexts(entry, { edits }).some((text, i) => readTexts(entry.pieces[i] as PagePiece, text).some(holds));
  const holders = conversation.entries.map((entry) => shows(entry));
  const indexes = [...holders.keys()].filter((index) => holders[index]);

  const inPolicy = conversation.policy.some(({ text }) => holds(text));
  const inEntries = merged([
    ...(inPolicy ? [{ from: 0, until: conversation.calls.length }] : []),
    ...[...leadingStays(view), ...result.stays].filter((stay) =>
      stay.edits ? shows(entryAt(view, stay.index), stay.edits) : holders[stay.index],
    ),
    ...result.returns.filter(({ text }) => holds(text)),
  ]);
  return {
    indexes,
    first: inPolicy ? 0 : conversation.calls.findIndex(({ length }) => length > (indexes[0] ?? length)),
    visible: merged([...inEntries, ...result.digests.filter(({ text }) => holds(text))]),
    inEntries,
  };
}
