// All of the page is built here, from text nodes. No string is ever parsed as HTML.

export type Child = Node | string;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Pick<HTMLElement, "className" | "tabIndex" | "ariaCurrent">>,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const paragraph = (...children: Child[]): HTMLElement => element("p", {}, ...children);

export function button(label: Child, press: () => void): HTMLButtonElement {
  const made = element("button", {}, label);
  made.addEventListener("click", press);
  return made;
}

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

export function setOptions(select: HTMLSelectElement, labels: readonly string[], selected: number): void {
  select.replaceChildren();
  for (const label of labels) select.add(new Option(label));
  select.selectedIndex = selected;
}

/** A row whose content is built when it is first opened. */
export function row(summary: Child[], content: () => Child[], open = false): HTMLDetailsElement {
  const details = element("details", { className: "row" }, element("summary", {}, ...summary));
  const fill = (): void => {
    if (details.open && details.childElementCount === 1) details.append(element("div", {}, ...content()));
  };
  details.addEventListener("toggle", fill);
  details.open = open;
  fill();
  return details;
}

/** A longer text takes a browser seconds to lay out. */
const TEXT_PAGE = 50_000;

export function textBlock(text: string): HTMLElement {
  // A block that scrolls must be reachable by keyboard.
  const block = element("pre", { tabIndex: 0 }, text.slice(0, TEXT_PAGE));
  if (text.length <= TEXT_PAGE) return block;
  const more = button("Show more of this text", () => {
    const shown = block.textContent.length;
    block.append(text.slice(shown, shown + 10 * TEXT_PAGE));
    if (block.textContent.length < text.length) return;
    more.remove();
    block.focus();
  });
  return element("div", {}, block, more);
}
