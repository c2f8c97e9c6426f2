// A conversation's texts on the page, with the search's matches marked.
import { button, caption, element } from "./dom.ts";

/** A longer text takes a browser seconds to lay out. */
const TEXT_PAGE = 50_000;
const MOST_MARKS = 500;
/** So little stands before a match that it shows on a phone too. */
const LEAD_IN = 16;
const FAR_MATCH_LENGTH = 2000;

let searched: RegExp | undefined;

function write(holder: HTMLElement, text: string): HTMLElement {
  holder.replaceChildren();
  let end = 0;
  for (const { 0: match, index } of searched ? text.matchAll(searched) : []) {
    holder.append(text.slice(end, index), element("mark", {}, match));
    end = index + match.length;
    if (holder.childElementCount === MOST_MARKS) break;
  }
  holder.append(text.slice(end));
  return holder;
}

/** Scrolls each block of text, and not the page, to its first match. */
export function scrollToMatches(container: ParentNode): void {
  for (const match of container.querySelectorAll<HTMLElement>("pre > mark:first-of-type")) {
    const block = match.parentElement as HTMLElement;
    block.scrollTop = match.offsetTop - block.clientHeight / 2;
  }
}

/** Marks the matches in the texts that are on the page, without building it anew, and in all later ones. */
export function markMatches(pattern: RegExp | undefined): void {
  searched = pattern;
  for (const holder of document.querySelectorAll<HTMLElement>("pre, .preview")) write(holder, holder.textContent);
  scrollToMatches(document);
}

const firstMatch = (text: string): number => (searched ? text.search(searched) : -1);

/** The text from just before its first match on, if it has one. */
export function excerptAtMatch(text: string, length: number): string | undefined {
  const at = firstMatch(text);
  if (at < 0) return undefined;
  const start = Math.max(0, at - LEAD_IN);
  return `${start > 0 ? "…" : ""}${text.slice(start, start + length)}`;
}

export const preview = (text: string): HTMLElement => write(element("span", { className: "preview" }), text);

/** A block that scrolls must be reachable by keyboard. */
const blockOf = (text: string): HTMLElement => write(element("pre", { tabIndex: 0 }), text);

export function textBlock(text: string): HTMLElement {
  const block = blockOf(text.slice(0, TEXT_PAGE));
  if (text.length <= TEXT_PAGE) return block;
  const more = button("Show more of this text", () => {
    write(block, text.slice(0, block.textContent.length + 10 * TEXT_PAGE));
    if (block.textContent.length < text.length) return;
    more.remove();
    block.focus();
  });
  const farMatch = firstMatch(text) >= TEXT_PAGE ? excerptAtMatch(text, FAR_MATCH_LENGTH) : undefined;
  return element("div", {}, block, more, ...(farMatch ? [caption("The match is further on:"), blockOf(farMatch)] : []));
}
