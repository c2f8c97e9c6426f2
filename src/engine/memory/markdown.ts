// MEMORY.md: a list item a fact, with what a person need not see in a comment at its end.
import { faultAt } from "../../base/errors.ts";
import { type JsonObject, parseJson } from "../../base/json/object.ts";
import type { Fact } from "./fact.ts";
import { type Block, blocksIn, COMMENT, continuationOf } from "./markdown-blocks.ts";

const HEADINGS = { preference: "Preferences", fact: "Facts" };
/** Any other heading says what the items under it are about. */
const GENERAL_HEADING =
  /prefer|^(my |user |general |other |key )?(facts?|memory|memories|notes?|profile|about( me)?|me|user)$/i;
const FIELD = /\s*(id|key|expiresAt|at|pinned)\b(?:\s*[:=]\s*("(?:[^"\\]|\\.)*"|[^;]*))?\s*(?:;|$)/giy;

function keyText(key: string): string {
  if (/^[\w ]+$/.test(key) && key === key.trim()) return key;
  return JSON.stringify(key).replaceAll("<", "\\u003c").replaceAll(">", "\\u003e");
}

function commentOf({ id, key, pinned, at, expiresAt }: Fact): string {
  const fields = [
    key !== undefined && `key: ${keyText(key)}`,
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
      .map((fact) => `- ${continuationOf(fact.text)} ${commentOf(fact)}\n`);
    return `## ${heading}\n\n${items.join("")}`.trimEnd();
  });
  return `# Memory\n\n${sections.join("\n\n")}\n`;
}

/** The fields of one of Holdall's comments, or none for a person's own. */
function fieldsIn(comment: string, line: number): JsonObject {
  const matches = [...comment.trim().matchAll(FIELD)];
  if (matches.length > 0 && matches.reduce((length, [whole]) => length + whole.length, 0) < comment.trim().length)
    throw faultAt(`Line ${line}`, "a comment may hold key, pinned, expiresAt, at and id, separated by semicolons");
  return Object.fromEntries(
    matches.map(([, given = "", value = "true"]) => {
      const name = given.toLowerCase().replace("expiresat", "expiresAt");
      if (name === "pinned") return [name, !/^(false|no)/i.test(value)];
      return [name, /^".*"$/.test(value) ? (parseJson(value) ?? value) : value.trim()];
    }),
  );
}

function readBlock({ lines, line }: Block): { text: string; fields: JsonObject } {
  const whole = lines.join("\n").trim();
  const comment = COMMENT.exec(whole);
  return { text: whole.slice(0, comment?.index).trim(), fields: fieldsIn(comment?.[1] ?? "", line) };
}

/** The items of a file, unchecked, each with its line. One that was written by hand opens with what it stands under. */
export function fromMarkdown(markdown: string): { place: string; item: JsonObject }[] {
  const blocks = blocksIn(markdown);
  const read = new Map(blocks.map((block) => [block, readBlock(block)]));
  const parents = new Set(blocks.map(({ parents }) => parents.at(-1)));
  return [...read].flatMap(([block, { text, fields }]) => {
    if (!text || (parents.has(block) && Object.keys(fields).length === 0)) return [];
    const subjects = [
      ...block.headings.slice(1).filter((heading) => heading && !GENERAL_HEADING.test(heading)),
      ...block.parents.map((parent) => read.get(parent)?.text.replace(/[.:]$/, "")),
    ];
    const kind = block.headings.some((heading) => /prefer/i.test(heading)) ? "preference" : "fact";
    const own = fields.id ? { text, pinned: false } : { text: [...subjects, text].filter(Boolean).join(": ") };
    return [{ place: `Line ${block.line}: `, item: { ...own, kind, ...fields } }];
  });
}
