// Reads by line, so that an item's text comes back exactly as it was written.

export interface Block {
  line: number;
  /** By level, from 1. A level that is skipped is empty. */
  headings: string[];
  /** The list items that it is nested in, outermost first. */
  parents: Block[];
  indent: number;
  lines: string[];
}

const BULLET = /^\s*(?:[-*+•]|\d{1,9}[.)])(?:\s+|$)/;
const HEADING = /^(#{1,6})(?:\s+(.*))?$/s;
const FRONT_MATTER = /^---\s*$/;
const MOST_NESTING = 8;

// These two are no regular expressions, because one with a repeated group overflows the stack on a line of megabytes.
function isRule(line: string): boolean {
  const [mark = ""] = /^[-*_=]/.exec(line) ?? [];
  const marks = mark && line.replace(/\s+/g, "");
  return marks.length >= 3 && marks === mark.repeat(marks.length);
}

/** Where the comment that ends a text opens, if it ends in one that is on a single line. */
export function commentStart(text: string): number | undefined {
  const start = text.endsWith("-->") ? text.slice(0, -3).lastIndexOf("<!--") : -1;
  return start < 0 || text.includes("\n", start) ? undefined : start;
}

/** Where a line opens something that runs on, what closes it. */
function closerOf(line: string, isFirst: boolean): string | undefined {
  if (isFirst && FRONT_MATTER.test(line)) return "---";
  if (/^\s*<!--/.test(line) && !line.includes("-->")) return "-->";
  return /^\s*(```|~~~)/.exec(line)?.[1];
}

/** A text as the rest of a list item. A backslash keeps a further line from being read as anything else. */
export function continuationOf(text: string): string {
  const lines = text.split(/\r\n?|\n/);
  const isPlain = (line: string, i: number): boolean =>
    /^\p{L}/u.test(line) && !lines[i - 1]?.trimEnd().endsWith("-->");
  return lines.map((line, i) => (i === 0 ? line : `  ${isPlain(line, i) ? "" : "\\"}${line}`)).join("\n");
}

/** It is asked for each line of a code block that follows, so a long last line is searched only once. */
const ended = new WeakMap<string[], number>();

function endsInComment(lines: string[]): boolean {
  if (ended.get(lines) === lines.length) return true;
  if (commentStart(lines.at(-1)?.trimEnd() ?? "") === undefined) return false;
  ended.set(lines, lines.length);
  return true;
}

/** Each list item or paragraph. Front matter and comments that stand alone are left out, and code joins the block before it. */
export function blocksIn(markdown: string): Block[] {
  const blocks: Block[] = [];
  let [headings, nesting]: [string[], Block[]] = [[], []];
  let [open, closer]: [Block | undefined, string | undefined] = [undefined, undefined];
  for (const [i, line] of markdown.split(/\r\n?|\n/).entries()) {
    const isInside = closer !== undefined;
    closer ??= closerOf(line, i === 0);
    if (closer !== undefined) {
      const before = blocks.at(-1)?.lines ?? [];
      if (/[`~]/.test(closer) && !endsInComment(before)) before.push(line);
      if (isInside && line.includes(closer)) closer = undefined;
      continue;
    }
    const [, hashes, title = ""] = HEADING.exec(line) ?? [];
    const isEnded = !open || endsInComment(open.lines);
    if (open && /^\s+\\/.test(line)) open.lines.push(line.slice(line.indexOf("\\") + 1));
    else if (hashes)
      [headings, nesting, open] = [
        Array.from(hashes, (_, level) => (level === hashes.length - 1 ? title.trim() : (headings[level] ?? ""))),
        [],
        undefined,
      ];
    else if (isRule(line) || !line.trim()) open = undefined;
    else if (!isEnded && !BULLET.test(line)) open?.lines.push(line.trim());
    else {
      const indent = line.replaceAll("\t", "    ").search(/\S/);
      const parents = nesting.filter((outer) => outer.indent + 1 < indent).slice(0, MOST_NESTING);
      open = { line: i + 1, headings, parents, indent, lines: [line.replace(BULLET, "")] };
      nesting = [...parents, open];
      blocks.push(open);
    }
  }
  return blocks;
}
