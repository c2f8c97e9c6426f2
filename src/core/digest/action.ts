// How a step is named in the digest.
import { forEachLeaf } from "../../base/json/leaves.ts";
import { parseJson } from "../../base/json/object.ts";
import { firstWords } from "../../base/text/excerpt.ts";
import type { Piece } from "../formats/index.ts";

/** Longer arguments are payloads, such as a file's contents, and say little in a few words. */
const PAYLOAD_LENGTH = 200;
const MOST_ARGUMENTS = 3;

/** The command in a model's message, for agents that act through a fenced shell block instead of tools. */
export function shellCommand(text: string): string | undefined {
  const opening = /```(?:bash|sh|shell|zsh|console)\r?\n/.exec(text);
  if (!opening) return undefined;
  const start = opening.index + opening[0].length;
  const end = text.indexOf("```", start);
  return end < 0 ? undefined : text.slice(start, end).trim();
}

/** Names are asked for by the thousand, and nearly all are plain. */
export function shortName(name: string, length: number): string {
  return name.length <= length && /^[\w.-]*$/.test(name) ? name : firstWords(name, length);
}

export function toolName(call: Piece | undefined): string {
  return shortName(call?.name ?? "a tool", 64);
}

/** What a call was about: its first few short arguments in about `length` characters. A path or id is never cut. */
export function subjectOf(call: Piece, length: number): string {
  const parsed = call.json ? parseJson(call.text) : undefined;
  if (parsed === undefined) return firstWords(call.text, length);
  const short: string[] = [];
  let payload = "";
  forEachLeaf(parsed, (leaf) => {
    const text = String(leaf);
    if (text.length > PAYLOAD_LENGTH || text.includes("\n")) payload ||= text;
    else if (text && short.length < MOST_ARGUMENTS) short.push(text);
  });
  const [first = payload, ...others] = short;
  let subject = firstWords(first, /\s/.test(first) || first === payload ? length : PAYLOAD_LENGTH);
  for (const other of others) if (subject.length + other.length < length) subject += ` ${firstWords(other, length)}`;
  return subject;
}
