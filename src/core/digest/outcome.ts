// How a call ended, in its result's own words. Nothing here judges a result: it only chooses what to quote.
import { firstWords } from "../../base/text/excerpt.ts";
import { counted } from "../../base/text/grouped.ts";
import { soundsLikeFailure } from "../clips/failure.ts";
import { jsonIn, type Value } from "../clips/readers/json-tree.ts";
import type { Piece } from "../formats/index.ts";
import { REMINDER_IN_RESULT, TYPED_MEANWHILE } from "../outline/conventions.ts";

export interface Outcome {
  /** The result without the reminders that a client added to it. */
  body: { text: string };
  /** Those of the reminders that hold what the user typed meanwhile. */
  typed: string[];
  /** One line: the whole of a short result, or else what in it says how the call went. */
  words: string;
  /** The texts that `words` quotes. */
  quotes: string[];
  isWhole: boolean;
  /** The provider's flag is set, or the words sound like a failure. Such a call is not trusted to have changed a file. */
  mayHaveFailed: boolean;
}

const LONGEST = { whole: 170, line: 120, searched: 20_000, json: 200_000 };
const VERDICT_FIELD = /^(ok|success|errors?|(error_?)?message|status|state|(exit|return|status)_?code|is_?error)$/i;
const EXIT_STATUS = /(exit(ed)?|return)\D{0,16}\d/i;
const WRAPPING = /^\s*(<\/?\w+>|OBSERVATION:|Output:|```\w*)?\s*$/;

function withoutReminders(text: string): Pick<Outcome, "typed"> & { text: string } {
  const { open, close } = REMINDER_IN_RESULT;
  const typed: string[] = [];
  let rest = text;
  while (rest.trimEnd().endsWith(close) && rest.includes(open)) {
    const start = rest.lastIndexOf(open);
    const inside = rest.slice(start + open.length, rest.lastIndexOf(close));
    if (TYPED_MEANWHILE.test(inside)) typed.unshift(inside.trim());
    rest = rest.slice(0, start).trimEnd();
  }
  return { text: rest, typed };
}

/** On one line, and closed by a mark that the text itself cannot supply. */
export const inQuotes = (text: string): string =>
  JSON.stringify(text).replace(
    /[\u0085\u2028\u2029]/g,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** A record's first field, which is usually its id, and the fields that say how things stand. */
function fieldsOf({ fields = [] }: Value, depth = 0): string[] {
  return fields.flatMap(([key, value], i) => {
    const name = `${inQuotes(key)}:`;
    const isTold = VERDICT_FIELD.test(key) || (i + depth === 0 && !value.fields && !value.items);
    if (isTold && value.json.length <= LONGEST.line) return name + value.json;
    if (isTold && value.string !== undefined) return name + inQuotes(firstWords(value.string, LONGEST.line));
    if (isTold && value.items) return `${name}${firstWords(value.json, LONGEST.line)}`;
    const inner = depth === 0 && (isTold || /^meta/.test(key)) ? fieldsOf(value, 1) : [];
    return inner.length > 0 ? `${name}{${inner.join(",")},…}` : [];
  });
}

/** The exit status, and the last line that tells of a failure. Without one, the last line. */
function tellingLines(text: string): string[] {
  const ends =
    text.length > LONGEST.searched ? [text.slice(0, LONGEST.searched / 2), text.slice(-LONGEST.searched / 2)] : [text];
  const lines = ends.flatMap((part) => part.split("\n")).filter((line) => !WRAPPING.test(line.slice(0, 80)));
  const status = [lines[0], lines.at(-1)].find((line = "") => line.length < LONGEST.line && EXIT_STATUS.test(line));
  const others = lines.filter((line) => line !== status);
  const exitedWell = status !== undefined && !soundsLikeFailure(status);
  const telling = exitedWell ? undefined : (others.findLast(soundsLikeFailure) ?? others.at(-1));
  return lines.filter((line, i) => (line === status || line === telling) && lines.lastIndexOf(line) === i);
}

function wordsOf(text: string, showsFile: boolean): Pick<Outcome, "words" | "quotes" | "isWhole"> {
  const json = text.length <= LONGEST.json ? jsonIn(text) : undefined;
  const spelled = json && !showsFile ? json.json : text;
  if (spelled.length <= LONGEST.whole) {
    const isBare = json && !showsFile && !/[\u0085\u2028\u2029]/.test(spelled);
    return { words: isBare ? spelled : inQuotes(spelled), quotes: [spelled], isWhole: true };
  }
  if (json?.items && !showsFile) return { words: counted(json.items.length, "item"), quotes: [], isWhole: false };
  if (json && !showsFile) {
    const quotes = fieldsOf(json);
    // A record's clips spell it differently, and say all that is needed unless it tells of a failure.
    return { words: `{${[...quotes, "…"].join(",")}}`, quotes: quotes.filter(soundsLikeFailure).filter((quote) => !/cancel/i.test(quote)), isWhole: false };
  }
  const size = counted(text.split("\n").length, "line");
  // A file may mention errors anywhere, so only its first line can be the tool's own word.
  const first = text.slice(0, LONGEST.line * 8).split("\n", 1);
  const lines = showsFile
    ? first.filter((line) => /^\W{0,2}\w/.test(line) && soundsLikeFailure(line.slice(0, 40)))
    : tellingLines(text);
  const quotes = lines.map((line) => firstWords(line, LONGEST.line));
  if (quotes.length === 1 && !text.includes("\n")) return { words: inQuotes(quotes[0] ?? ""), quotes, isWhole: false };
  return {
    words: quotes.length > 0 ? `${size}, with ${quotes.map(inQuotes).join(" and ")}` : size,
    quotes,
    isWhole: false,
  };
}

const outcomes = new WeakMap<Piece, Outcome & { showsFile: boolean }>();

export function outcomeOf(result: Piece, showsFile: boolean): Outcome {
  const known = outcomes.get(result);
  if (known?.showsFile === showsFile) return known;
  const { text, typed } = withoutReminders(result.text);
  const { words, quotes, isWhole } = wordsOf(text.trimEnd(), showsFile && !result.failed);
  const outcome = {
    body: text === result.text ? result : { text },
    typed,
    words,
    quotes,
    isWhole,
    mayHaveFailed:
      result.failed === true || soundsLikeFailure(text.slice(0, 80)) || (isWhole && soundsLikeFailure(text)),
    showsFile,
  };
  outcomes.set(result, outcome);
  return outcome;
}
