// What a call's arguments say: how it is named in a digest, which file it is about, and the text that it carries.
import { forEachLeaf } from "../../base/json/leaves.ts";
import { isObject, parseJson } from "../../base/json/object.ts";
import { firstWords } from "../../base/text/excerpt.ts";
import { hashText } from "../../base/text/hash.ts";
import type { Origin } from "../clips/clip.ts";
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
  /** Equal for a call that is made again. */
  key: string;
  /** What it says about its result. */
  origin: Origin;
  /** The file that it reads or changes. */
  file: string | undefined;
  effect: "reads" | "edits" | "writes" | undefined;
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

function toldOf(fields: readonly [string, Value][], payloads: readonly Payload[]): string {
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
  return [...shown, ...(shown.length < told.length ? ["…"] : [])].join(", ");
}

function ofCommand(tool: string, key: string, command: string, payloads: Payload[]): Invocation {
  const file = SHOWS_FILE.exec(command.replace(/^cd \S{1,300} ?(&&|;) ?/, ""))?.[1];
  return { tool, key, origin: { file }, file, effect: file ? "reads" : undefined, payloads, replaced: [] };
}

function ofText(tool: string, key: string, text: string): Invocation {
  const patched = /^\*\*\* (?:Update|Add) File: (.{1,300})$/m.exec(text.slice(0, 2000))?.[1];
  const payloads = isPayload(text) ? [{ key: "input", text }] : [];
  if (!patched) return ofCommand(tool, key, text, payloads);
  const replaced = [text.match(/(?<=^-).*/gm)?.join("\n") ?? ""];
  return { tool, key, origin: {}, file: patched, effect: "edits", payloads, replaced };
}

function readInvocation(name: string, text: string): Invocation {
  const tool = /^[\w.$-]{1,64}$/.test(name) ? name : JSON.stringify(firstWords(name, LONGEST.name));
  const key = `${name} ${text.length} ${hashText(text)}`;
  const parsed = parseJson(text);
  if (!isObject(parsed)) return ofText(tool, key, text);

  const keys = Object.keys(parsed);
  const argument = (names: RegExp): unknown => {
    const found = keys.find((each) => names.test(each));
    return found === undefined ? undefined : parsed[found];
  };
  const payloads: Payload[] = [];
  const replaced: string[] = [];
  const path = argument(ARGUMENTS.path);
  const file =
    typeof path === "string" && FILE_PATH.test(path) && argument(ARGUMENTS.pattern) === undefined ? path : undefined;
  forEachLeaf(parsed, (leaf, above) => {
    const key = String(above.findLast((each) => typeof each === "string"));
    if (typeof leaf !== "string" || ARGUMENTS.remark.test(key)) return;
    if (file && ARGUMENTS.oldText.test(key)) replaced.push(leaf);
    else if (isPayload(leaf) || (file && leaf && ARGUMENTS.newText.test(key)))
      payloads.push({ key: opening(key), text: leaf });
  });
  if (!file) {
    const command = argument(ARGUMENTS.command);
    const line: unknown = Array.isArray(command) ? command.at(-1) : command;
    return ofCommand(tool, key, typeof line === "string" ? line : "", payloads);
  }

  const writes = argument(ARGUMENTS.wholeFile) !== undefined;
  const effect = replaced.length > 0 || (payloads.length > 0 && !writes) ? "edits" : writes ? "writes" : "reads";
  const origin = effect === "reads" ? { file, fromTop: argument(ARGUMENTS.range) === undefined } : {};
  return { tool, key, origin, file, effect, payloads, replaced };
}

const argumentsOf = ({ kind, text }: Piece): string =>
  kind === "call" ? text : (shellCommand(text)?.replace(/^(#[^\n]*\n\s*){1,4}/, "") ?? "");

const invocations = new WeakMap<Piece, Invocation>();

/** Takes a call, or a model's message with a shell block that was run. */
export function invocationOf(piece: Piece): Invocation {
  let invocation = invocations.get(piece);
  if (!invocation) {
    invocation = readInvocation(piece.kind === "call" ? (piece.name ?? "") : "shell", argumentsOf(piece));
    invocations.set(piece, invocation);
  }
  return invocation;
}

const labels = new WeakMap<Piece, string>();

/** The call on one line, such as `get_order(ORD-1)`. What is left out is marked. */
export function labelOf(piece: Piece): string {
  let label = labels.get(piece);
  if (label === undefined) {
    const { tool, file = "", effect, payloads } = invocationOf(piece);
    const text = argumentsOf(piece);
    const json = /^\s*\{/.test(text) ? jsonIn(text) : undefined;
    const told = json?.fields
      ? toldOf(json.fields, payloads)
      : effect === "edits"
        ? `${opening(file)}, …`
        : opening(text);
    label = `${tool}(${told})`;
    labels.set(piece, label);
  }
  return label;
}
