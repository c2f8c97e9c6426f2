// What a call's arguments say: how it is named in a digest, which file it is about, and the text that it carries.
import { forEachLeaf } from "../../base/json/leaves.ts";
import { isObject, parseJson } from "../../base/json/object.ts";
import { firstWords } from "../../base/text/excerpt.ts";
import { hashText } from "../../base/text/hash.ts";
import type { Origin } from "../clips/clip.ts";
import { findNames } from "../clips/names.ts";
import { jsonIn, onOneLine, type Value } from "../clips/readers/json-tree.ts";
import type { Piece } from "../formats/index.ts";
import { ARGUMENTS, SHELL_BLOCK, SHOWS_FILE } from "../outline/conventions.ts";

/** A long argument, such as a file's new contents. */
export interface Payload {
  key: string;
  text: string;
}

export interface Invocation {
  tool: string;
  /** The call on one line, such as `get_order(ORD-1)`. What is left out is marked. */
  label: string;
  /** Equal for a call that is made again. */
  key: string;
  /** What it says about its result. */
  origin: Origin;
  /** The file that it reads or changes. */
  file: string | undefined;
  effect: "reads" | "edits" | "writes" | undefined;
  /** It names a file, so its result may be that file's text. */
  namesFile: boolean;
  payloads: Payload[];
  /** The texts that it replaces in its file. */
  replaced: string[];
}

/** A file has an extension or a well-known name. Any other path may be a folder's, or an API's. */
const FILE_PATH = /\.\w{1,10}$|(Makefile|Dockerfile|Gemfile|README|LICENSE)$/;
const LONGEST = { name: 64, value: 160, nested: 70, arguments: 110, beside: 60 };

/** The command in a model's message, for agents that act through a fenced shell block instead of tools. */
export function shellCommand(text: string): string | undefined {
  const opening = SHELL_BLOCK.exec(text);
  if (!opening) return undefined;
  const start = opening.index + opening[0].length;
  const end = text.indexOf("```", start);
  return end < 0 ? undefined : text.slice(start, end).trim();
}

const isPayload = (text: string): boolean => text.length > LONGEST.value || text.trimEnd().includes("\n");

/** The first line, with a mark where more follows. */
function opening(text: string): string {
  const [first = "", ...others] = text
    .trim()
    .slice(0, 4 * LONGEST.value)
    .split(/[\r\n\v\f\u0085\u2028\u2029]+/, 2);
  const line = first.length > LONGEST.value ? firstWords(first, LONGEST.value) : first;
  return others.length > 0 && !line.endsWith("…") ? `${line} …` : line;
}

function labelOf(tool: string, fields: readonly [string, Value][], payloads: readonly Payload[]): string {
  const told = fields.filter(([key]) => fields.length === 1 || !ARGUMENTS.remark.test(key));
  const shown: string[] = [];
  let length = 0;
  for (const [key, { json, string }] of told) {
    const isText = [ARGUMENTS.oldText, ARGUMENTS.newText, ARGUMENTS.wholeFile].some((names) => names.test(key));
    const isLeftOut = string === undefined ? json.length > LONGEST.nested : isText && payloads.length > 0;
    if (isLeftOut || length > LONGEST.arguments) continue;
    const value =
      string === undefined
        ? onOneLine(json)
        : string.length > LONGEST.value && !ARGUMENTS.command.test(key)
          ? firstWords(string, LONGEST.beside)
          : opening(string);
    const needsNoKey =
      shown.length === 0 && (told.length === 1 || ARGUMENTS.path.test(key) || ARGUMENTS.command.test(key));
    shown.push(needsNoKey && string !== undefined ? value : `${opening(key)}=${value}`);
    length += value.length;
  }
  return `${tool}(${[...shown, ...(shown.length < told.length ? ["…"] : [])].join(", ")})`;
}

function ofCommand(command: string): Pick<Invocation, "origin" | "file" | "effect"> {
  const file = SHOWS_FILE.exec(command.replace(/^cd \S{1,300} ?(&&|;) ?/, ""))?.[1];
  return { origin: { file }, file, effect: file ? "reads" : undefined };
}

function readInvocation(name: string, text: string): Invocation {
  const tool = /^[\w.$-]{1,64}$/.test(name) ? name : JSON.stringify(firstWords(name, LONGEST.name));
  const parsed = parseJson(text);
  const common = {
    tool,
    key: `${name} ${text.length} ${hashText(text)}`,
    namesFile: [...findNames(text.slice(0, 2000))].some(
      ([word, kind]) => kind === "path" && /^(?!http).*\.\w+$/.test(word),
    ),
  };
  if (!isObject(parsed)) {
    const file = /^\*\*\* (?:Update|Add) File: (.{1,300})$/m.exec(text.slice(0, 2000))?.[1];
    const replaced = file ? [text.match(/(?<=^-).*/gm)?.join("\n") ?? ""] : [];
    const about = file ? { origin: {}, file, effect: "edits" as const } : ofCommand(text);
    const payloads = isPayload(text) ? [{ key: "input", text }] : [];
    return {
      ...common,
      ...about,
      label: `${tool}(${file ? `${opening(file)}, …` : opening(text)})`,
      payloads,
      replaced,
    };
  }

  const argument = (names: RegExp): unknown => Object.entries(parsed).find(([key]) => names.test(key))?.[1];
  const payloads: Payload[] = [];
  const replaced: string[] = [];
  const path = argument(ARGUMENTS.path);
  const file =
    typeof path === "string" && FILE_PATH.test(path) && argument(ARGUMENTS.pattern) === undefined ? path : undefined;
  forEachLeaf(parsed, (leaf, keys) => {
    const key = String(keys.findLast((each) => typeof each === "string"));
    if (typeof leaf !== "string" || ARGUMENTS.remark.test(key)) return;
    if (file && ARGUMENTS.oldText.test(key)) replaced.push(leaf);
    else if (isPayload(leaf) || (file && leaf && ARGUMENTS.newText.test(key)))
      payloads.push({ key: opening(key), text: leaf });
  });
  const label = labelOf(tool, jsonIn(text)?.fields ?? [], payloads);
  const command = [argument(ARGUMENTS.command)].flat().at(-1);
  if (!file) return { ...common, ...ofCommand(typeof command === "string" ? command : ""), label, payloads, replaced };

  const writes = argument(ARGUMENTS.wholeFile) !== undefined;
  const effect = replaced.length > 0 || (payloads.length > 0 && !writes) ? "edits" : writes ? "writes" : "reads";
  const origin = { file, fromTop: effect === "reads" && argument(ARGUMENTS.range) === undefined };
  return {
    ...common,
    label,
    origin: effect === "edits" || effect === "writes" ? {} : origin,
    file,
    effect,
    payloads,
    replaced,
  };
}

const invocations = new WeakMap<Piece, Invocation>();

/** Takes a call, or a model's message with a shell block that was run. */
export function invocationOf(piece: Piece): Invocation {
  let invocation = invocations.get(piece);
  if (!invocation) {
    invocation =
      piece.kind === "call"
        ? readInvocation(piece.name ?? "", piece.text)
        : readInvocation("shell", shellCommand(piece.text)?.replace(/^(#[^\n]*\n\s*){1,4}/, "") ?? "");
    invocations.set(piece, invocation);
  }
  return invocation;
}
