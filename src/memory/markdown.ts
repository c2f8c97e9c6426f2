// MEMORY.md: a list item a fact, with what a person need not see in a comment at its end.
import { HoldallError } from "../error.ts";
import { type JsonObject, parseJson } from "../json/object.ts";
import type { Fact } from "./fact.ts";

const HEADINGS = { preference: "Preferences", fact: "Facts" };
const BULLET = /^\s*(?:[-*+•]|\d{1,9}[.)])(?:\s+|$)/;
const RULE = /^\s*([-*_=])(\s*\1){2,}\s*$/;
const COMMENT = /<!--((?:(?!<!--)[^\n])*)-->$/;
const FIELD = /\s*(id|key|expiresAt|at|pinned)\b(?:\s*[:=]\s*("(?:[^"\\]|\\.)*"|[^;]*))?\s*(?:;|$)/giy;

function commentOf({ id, key, pinned, at, expiresAt }: Fact): string {
  const fields = [
    key !== undefined &&
      `key: ${/^[\w ]+$/.test(key) && key === key.trim() ? key : JSON.stringify(key).replace(/[<>]/g, (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`)}`,
    pinned && "pinned",
    expiresAt && `expiresAt: ${expiresAt.toISOString()}`,
    `at: ${at.toISOString()}`,
    `id: ${id}`,
  ];
  return `<!-- ${fields.filter(Boolean).join("; ")} -->`;
}

export function toMarkdown(facts: readonly Fact[]): string {
  const sections = Object.entries(HEADINGS).map(([kind, heading]) => {
    const items = facts
      .filter((fact) => fact.kind === kind)
      .map((fact) => `- ${fact.text.replace(/\r\n?|\n/g, "\n  ")} ${commentOf(fact)}\n`);
    return `## ${heading}\n\n${items.join("")}`.trimEnd();
  });
  return `# Memory\n\n${sections.join("\n\n")}\n`;
}

/** The fields of one of Holdall's comments, or nothing for a person's own. */
function fieldsIn(comment: string, line: number): JsonObject | undefined {
  const matches = [...comment.trim().matchAll(FIELD)];
  if (matches.length === 0) return undefined;
  if (matches.reduce((length, [whole]) => length + whole.length, 0) < comment.trim().length)
    throw new HoldallError(
      "INVALID_REQUEST",
      `Line ${line}: a comment may hold key, pinned, expiresAt, at and id, separated by semicolons.`,
    );
  return Object.fromEntries(
    matches.map(([, given = "", value = "true"]) => {
      const name = given.toLowerCase().replace("expiresat", "expiresAt");
      if (name === "pinned") return [name, !/^(false|no)/i.test(value)];
      return [name, /^".*"$/.test(value) ? (parseJson(value) ?? value) : value.trim()];
    }),
  );
}

interface Block {
  line: number;
  kind: Fact["kind"];
  lines: string[];
}

/** A list item with its indented lines, or a paragraph. */
function blocksIn(markdown: string): Block[] {
  const blocks: Block[] = [];
  let [kind, open]: [Fact["kind"], Block | undefined] = ["fact", undefined];
  for (const [i, line] of markdown.split(/\r\n?|\n/).entries()) {
    const isIndented = /^(?: {2}|\t)/.test(line);
    if (open && isIndented) open.lines.push(line.replace(/^(?: {2}|\t)/, ""));
    else if (/^#{1,6}(\s|$)/.test(line)) [kind, open] = [/prefer/i.test(line) ? "preference" : "fact", undefined];
    else if (RULE.test(line) || !line.trim()) open = undefined;
    else if (open && !BULLET.test(line) && !COMMENT.test(open.lines.at(-1)?.trimEnd() ?? "")) open.lines.push(line);
    else {
      open = { line: i + 1, kind, lines: [line.replace(BULLET, "")] };
      blocks.push(open);
    }
  }
  return blocks;
}

/** The items of a file, unchecked, each with its line. */
export function fromMarkdown(markdown: string): { place: string; item: JsonObject }[] {
  return blocksIn(markdown).flatMap(({ line, kind, lines }) => {
    const whole = lines.join("\n").trim();
    const comment = COMMENT.exec(whole);
    const fields = comment ? fieldsIn(comment[1] ?? "", line) : undefined;
    const text = whole.slice(0, comment?.index).trim();
    return text
      ? [{ place: `Line ${line}: `, item: { text, kind, pinned: fields?.id ? false : undefined, ...fields } }]
      : [];
  });
}
