// How a call ended, in its result's own words. Nothing here judges a result: it only chooses what to quote.
import { firstWords } from "../../base/text/excerpt.ts";
import { counted } from "../../base/text/grouped.ts";
import { soundsLikeFailure } from "../clips/failure.ts";
import { jsonIn, onOneLine, type Value } from "../clips/readers/json-tree.ts";
import type { Piece } from "../formats/index.ts";
import { REMINDER_IN_RESULT, TYPED_MEANWHILE } from "../outline/conventions.ts";
import type { Invocation } from "./invocation.ts";

export interface Outcome {
  /** The result without the reminders that a client added to it. */
  body: { text: string };
  /** Those of the reminders that hold what the user typed meanwhile. */
  typed: string[];
  /** One line: the whole of a short result, or else what in it says how the call went. */
  words: string;
  /** What in those words tells of a failure, and must be sent even beside the result's clips. */
  quotes: string[];
  isWhole: boolean;
  /** The provider's flag is set, or the words sound like a failure. Such a call is not trusted to have changed a file. */
  mayHaveFailed: boolean;
}

const LONGEST = { whole: 170, line: 100, path: 24, searched: 20_000, json: 200_000 };
const VERDICT_FIELD = /^(ok|success|errors?|(error_?)?message|status|state|(exit|return|status)_?code|is_?error)$/i;
const FAILED_FIELD =
  /"(ok|success)":false|"(errors?|is_?error)":(?!null|false|\[\]|"")|code":[1-9]|fail|error"|denied|declined|reject|refus/i;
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
export const inQuotes = (text: string): string => onOneLine(JSON.stringify(text));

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

type Words = Pick<Outcome, "words" | "quotes" | "isWhole">;

function wordsOfJson(json: Value): Words {
  if (json.json.length <= LONGEST.whole && !/[\u0085\u2028\u2029]/.test(json.json))
    return { words: json.json, quotes: [], isWhole: true };
  if (json.items) return { words: counted(json.items.length, "item"), quotes: [], isWhole: false };
  const fields = fieldsOf(json);
  return {
    words: onOneLine(`{${[...fields, "…"].join(",")}}`),
    quotes: fields.filter((field) => FAILED_FIELD.test(field)),
    isWhole: false,
  };
}

function wordsOfText(text: string, { file, effect }: Invocation, hasFailed: boolean): Words {
  // The call's line has the path already.
  const quote = (words: string): string =>
    inQuotes(file && file.length > LONGEST.path ? words.replaceAll(file, "…") : words);
  if (text.length <= LONGEST.whole) return { words: quote(text), quotes: [], isWhole: true };
  const size = counted(text.split("\n").length, "line");
  // A file may mention errors anywhere, so only the first line can be the tool's own word.
  const first =
    text
      .slice(0, LONGEST.searched)
      .split("\n", 4)
      .find((line) => !WRAPPING.test(line.slice(0, 80))) ?? "";
  const isToolsWord = effect !== "reads" || (soundsLikeFailure(first.slice(0, 40)) && /^\W{0,2}\w/.test(first));
  const lines =
    !effect || hasFailed ? tellingLines(text) : isToolsWord ? [first.split(/(?<=\w\.) (?=[A-Z])/, 1)[0] ?? ""] : [];
  const quotes = lines.map((line) => firstWords(line, LONGEST.line + (file?.length ?? 0)));
  const words = quotes.map(quote).join(" and ");
  return {
    words: quotes.length === 0 ? size : text.includes("\n") ? `${size}, with ${words}` : words,
    quotes: quotes.filter(soundsLikeFailure),
    isWhole: false,
  };
}

const outcomes = new WeakMap<Piece, Outcome & { call: string }>();

export function outcomeOf(result: Piece, invocation: Invocation): Outcome {
  const known = outcomes.get(result);
  if (known?.call === invocation.key) return known;
  const { text, typed } = withoutReminders(result.text);
  const json = text.length <= LONGEST.json && !invocation.origin.file ? jsonIn(text) : undefined;
  const { words, quotes, isWhole } = json
    ? wordsOfJson(json)
    : wordsOfText(text.trimEnd(), invocation, result.failed === true);
  const outcome = {
    body: text === result.text ? result : { text },
    typed,
    words,
    quotes,
    isWhole,
    mayHaveFailed:
      result.failed === true || soundsLikeFailure(text.slice(0, 80)) || (isWhole && soundsLikeFailure(text)),
    call: invocation.key,
  };
  outcomes.set(result, outcome);
  return outcome;
}
