// Web pages. The clips are the page's own words: its article first, its menus last, and no styles or scripts.
import { Parser } from "htmlparser2";
import { type Clip, gapOf, type Reader } from "../clip.ts";
import { Grid } from "./html-grid.ts";
import { sectionsOf } from "./prose.ts";

/** A page starts a line, after at most a few lines of headers. A fragment must start the text, since code may hold one. */
const IS_PAGE =
  /^(.{0,200}\r?\n){0,24}?\s{0,8}(<\?xml[^>]{0,200}>\s{0,8}|<!--[^>]{0,400}>\s{0,8}){0,3}<(!doctype html|html)[\s>]/i;
const IS_FRAGMENT = /^\s{0,64}<(head|body|main|article|div|section|table|p|h1|h2|ul)[\s>]/i;
/** Without their marks, a price that is struck out would seem to hold, and 10² would be 102. */
export const MARKS = new Map([
  ["del", ["~~", "~~ "]],
  ["s", ["~~", "~~ "]],
  ["strike", ["~~", "~~ "]],
  ["sup", ["^", ""]],
  ["pre", ["\n```\n", "\n```\n"]],
]);
export const UNREAD = new Set(["script", "style", "noscript", "template", "svg", "iframe"]);
const AROUND_CONTENT = new Set(["nav", "footer", "aside", "button", "select"]);
const BLOCKS =
  /^(p|div|section|article|main|header|footer|nav|aside|h[1-6]|title|li|ul|ol|dt|dd|table|caption|br|hr|blockquote|figcaption|option|button|summary)$/;
/** The parser takes time in the square of the depth. */
const MOST_DEPTH = 500;
const NOISE = -0.1;

/** The page's text as Markdown's headings and lines, apart from that of its menus and the like. */
function textsOf(html: string): { content: string; menus: string } | undefined {
  const texts = { content: [""], menus: [""] };
  const depth = { all: 0, unread: 0, menus: 0, pre: 0 };
  let link = "";
  const grids: Grid[] = [];
  const add = (text: string): void => {
    if (depth.unread > 0) return;
    if (depth.menus > 0) texts.menus.push(text);
    else if (!grids.at(-1)?.add(text)) texts.content.push(text);
  };
  const nest = (name: string, change: 1 | -1): void => {
    depth.all += change;
    if (UNREAD.has(name)) depth.unread += change;
    if (AROUND_CONTENT.has(name)) depth.menus += change;
    if (name === "pre") depth.pre += change;
  };
  const parser: Parser = new Parser({
    onopentag(name, { href = "", colspan, rowspan }) {
      nest(name, 1);
      if (depth.all > MOST_DEPTH) parser.pause();
      if (BLOCKS.test(name)) add("\n");
      if (/^(h[1-6]|title)$/.test(name)) add(`${"#".repeat(Number(name[1]) || 1)} `);
      if (name === "li") add("- ");
      if (name === "table") grids.push(new Grid());
      if (name === "tr") grids.at(-1)?.startRow();
      if (name === "td" || name === "th") grids.at(-1)?.startCell(Number(colspan), Number(rowspan));
      add(MARKS.get(name)?.[0] ?? "");
      if (name === "a") link = /^(https?:|\/)\S{1,200}$/.test(href) ? href : "";
    },
    ontext: (text) => add(depth.pre > 0 ? text : text.replace(/\s+/g, " ").replace(/^ | $/g, "\u00a0")),
    onclosetag(name) {
      if (name === "a" && link) add(` (${link})\u00a0`);
      add(MARKS.get(name)?.[1] ?? "");
      if (name === "table") add(grids.pop()?.written() ?? "");
      if (BLOCKS.test(name) || (depth.menus > 0 && /^t[dh]$/.test(name))) add("\n");
      nest(name, -1);
    },
  });
  parser.end(html);
  if (depth.all > MOST_DEPTH) return undefined;
  const tidy = (parts: string[]): string =>
    parts
      .join("")
      .split("\n")
      .map((line) =>
        line
          .replace(/^\u00a0+/, "")
          .replace(/\u00a0+/g, " ")
          .trimEnd(),
      )
      .filter((line) => !/^(#+|-)?$/.test(line))
      .join("\n");
  return { content: tidy(texts.content), menus: tidy(texts.menus) };
}

const asNoise = (clip: Clip): Clip => ({
  ...clip,
  salience: NOISE,
  ...(clip.parts && { parts: clip.parts.map(asNoise) }),
});

export const readHtml: Reader = (text, { file }) => {
  // The markup of a file is what the agent edits.
  const start = text.slice(0, 3000);
  const texts = !file && (IS_PAGE.test(start) || IS_FRAGMENT.test(start)) ? textsOf(text) : undefined;
  if (!texts?.content) return undefined;
  const parts = [sectionsOf(texts.content), ...(texts.menus ? [asNoise(sectionsOf(texts.menus))] : [])];
  const gap = (first: number): string => gapOf(first === 0 ? "its content" : "its menus");
  return { text: "[The page's text, without markup]", salience: 0, isHeading: true, parts, gap };
};
