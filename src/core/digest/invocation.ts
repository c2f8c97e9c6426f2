// What a call's arguments say: which tool is meant, what it does to which files, and the texts that it carries.
import { forEachLeaf, isObject, type JsonObject, parseJson } from "../../base/json/object.ts";
import { firstWords } from "../../base/text/boundary.ts";
import { hashText } from "../../base/text/hash.ts";
import type { Origin } from "../clips/clip.ts";
import { onOneLine } from "../clips/readers/json-tree.ts";
import type { Piece } from "../formats/index.ts";
import { ACTION_LINE, ARGUMENTS, SERVER_PREFIX, SHELL_BLOCK, SHOWS_FILE } from "../outline/conventions.ts";
import { onlyReads } from "./effect.ts";

/** A long argument, such as a script or a message's body. */
export interface Payload {
  key: string;
  text: string;
}

/** `text` goes into a file: in place of `old`, as the whole of it, or at a place that the arguments do not quote. */
export interface FileEdit extends Payload {
  file: string;
  old?: string | undefined;
  isWhole?: boolean;
}

export interface Invocation {
  /** The name that it was called by, as a digest writes it. */
  tool: string;
  /** The tool's name without its server's, or that of the tool behind a gateway. */
  name: string;
  /** Equal for a call that is made again. */
  key: string;
  /** What it says about its result. */
  origin: Origin;
  /** The file that it shows, or the first that it edits. */
  file: string | undefined;
  /** The last part of that path, or "". */
  fileName: string;
  command: string | undefined;
  /** By convention it changes nothing. A caller's rule outranks this. */
  isRead: boolean;
  edits: FileEdit[];
  payloads: Payload[];
  /** Its arguments' values, apart from the text of its edits. */
  values: Payload[];
  /** What it changed, in a few words. The ledger fills this in. */
  subject: string | undefined;
}

/** A file has an extension or a well-known name. Any other path may be a folder's, or an API's. */
const FILE_PATH = /\.\w{1,10}$|(Makefile|Dockerfile|Gemfile|README|LICENSE)$/;
/** A call's line has room for a value or a command of this length. */
export const LONGEST_ON_LINE = 240;

/** Tools and people spell one path in many ways, but its last part alike. */
export const baseName = (path: string): string =>
  path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);

/** The command in a model's message, for agents that act through a fenced shell block instead of tools. */
export function shellCommand(text: string): string | undefined {
  const opening = SHELL_BLOCK.exec(text);
  if (!opening) return undefined;
  const start = opening.index + opening[0].length;
  const end = text.indexOf("```", start);
  return end < 0 ? undefined : text.slice(start, end).trim();
}

export const commandIn = (message: string): string | undefined =>
  shellCommand(message)?.replace(/^(#[^\n]*\n\s*){1,4}/, "") ?? ACTION_LINE.exec(message.slice(-4000))?.[1];

export const withoutCd = (command: string): string => command.replace(/^cd \S{1,300} ?(&&|;) ?/, "");

/** Each hunk of a Codex patch, as the lines before it and after it. */
function editsOfPatch(patch: string): FileEdit[] {
  return [
    ...patch.matchAll(/^\*\*\* (Update|Add|Delete) File: (.{1,300})\n((?:(?!\*\*\* \w+ File: ).*\n?)*)/gm),
  ].flatMap(([, verb, file = "", body = ""]) =>
    body.split(/^@@.*\n/m).flatMap((hunk, _, hunks): FileEdit | [] => {
      const side = (marks: RegExp): string => hunk.match(marks)?.join("\n") ?? "";
      if (hunks.length > 1 && !/^[+-]/m.test(hunk)) return [];
      return {
        file,
        key: "new lines",
        text: side(/(?<=^[ +]).*/gm),
        old: side(/(?<=^[ -]).*/gm),
        isWhole: verb !== "Update",
      };
    }),
  );
}

/** The edits that a file tool's arguments hold, at any depth, since some tools take a list of them. */
function editsIn(value: unknown, file: string, depth = 0): FileEdit[] {
  if (typeof value !== "object" || value === null || depth > 3) return [];
  const texts = Object.entries(value).filter((field): field is [string, string] => typeof field[1] === "string");
  const [old, fresh, whole] = [ARGUMENTS.oldText, ARGUMENTS.newText, ARGUMENTS.wholeFile].map((names) =>
    texts.find(([key]) => names.test(key)),
  );
  const [key, text] = fresh ?? whole ?? [];
  if (key === undefined || text === undefined)
    return Object.values(value).flatMap((each) => editsIn(each, file, depth + 1));
  const isPlaced =
    Object.keys(value).some((name) => ARGUMENTS.range.test(name)) || texts.some(([, each]) => each === "append");
  return [{ file, key, text, old: old?.[1], isWhole: !fresh && !old && !isPlaced && depth === 0 }];
}

function argumentOf(all: JsonObject, names: RegExp): unknown {
  for (const key in all) if (names.test(key)) return all[key];
  return undefined;
}

function readInvocation(tool: string, text: string): Invocation {
  const parsed = parseJson(text);
  const given = isObject(parsed) ? parsed : { command: text };
  const [behind, passed] = [argumentOf(given, ARGUMENTS.tool), argumentOf(given, ARGUMENTS.forTool)];
  const isGateway = typeof behind === "string" && isObject(passed);
  const all = isGateway ? passed : given;
  const name = (isGateway ? behind : tool).replace(SERVER_PREFIX, "");

  const path = argumentOf(all, ARGUMENTS.path);
  const named =
    typeof path === "string" && FILE_PATH.test(path) && argumentOf(all, ARGUMENTS.pattern) === undefined
      ? path
      : undefined;
  const values: Payload[] = [];
  forEachLeaf(all, (leaf, above) => {
    values.push({ key: String(above.findLast((each) => typeof each === "string")), text: String(leaf) });
  });
  const patch = values.find((value) => value.text.slice(0, 400).includes("*** Begin Patch\n"))?.text;
  const edits = patch ? editsOfPatch(patch) : named ? editsIn(all, named) : [];
  const isEditText = (value: Payload): boolean =>
    value.text === patch ||
    [ARGUMENTS.oldText, ARGUMENTS.newText, ARGUMENTS.wholeFile].some((names) => names.test(value.key));
  const others = edits.length > 0 ? values.filter((value) => !isEditText(value)) : values;

  const line = argumentOf(all, ARGUMENTS.command);
  const last: unknown = Array.isArray(line) ? line.at(-1) : line;
  const command = typeof last === "string" && !named && !patch ? last : undefined;
  const shown = named ?? SHOWS_FILE.exec(withoutCd(command ?? ""))?.[1];
  const fromTop = named
    ? argumentOf(all, ARGUMENTS.range) === undefined
    : /^(cat|nl)( -\w+)? \S+$/.test(withoutCd(command ?? ""));
  // A file tool may take its verb as an argument, as in `{ command: "view" }`.
  const verbs = named && typeof last === "string" ? last : name;
  const file = edits[0]?.file ?? shown;
  return {
    tool: /^[\w.$-]{1,64}$/.test(tool) ? tool : onOneLine(JSON.stringify(firstWords(tool, 64))),
    name,
    key: `${tool} ${text.length} ${hashText(text)}`,
    origin: shown && edits.length === 0 ? { file: shown, fromTop } : {},
    file,
    fileName: baseName(file ?? ""),
    command,
    isRead: edits.length === 0 && onlyReads(verbs, command, others),
    edits,
    payloads: others.filter(
      ({ key, text }) => text.length > LONGEST_ON_LINE && !(command && ARGUMENTS.remark.test(key)),
    ),
    values: others,
    subject: undefined,
  };
}

export const argumentsOf = ({ kind, text }: Piece): string => (kind === "call" ? text : (commandIn(text) ?? ""));

const invocations = new WeakMap<Piece, Invocation>();

/** Takes a call, or a model's message with a command that was run. */
export function invocationOf(piece: Piece): Invocation {
  let invocation = invocations.get(piece);
  if (!invocation) {
    invocation = readInvocation(piece.kind === "call" ? (piece.name ?? "") : "shell", argumentsOf(piece));
    invocations.set(piece, invocation);
  }
  return invocation;
}
