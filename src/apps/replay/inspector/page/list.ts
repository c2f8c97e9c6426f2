import { quiet } from "./dom.ts";
import { row } from "./row.ts";

const MOST_ROWS = 100;

/** Rows for the items. A long list is folded into ranges, so that any item is a few key presses away. */
export function foldedList<Item>(
  items: readonly Item[],
  rowOf: (item: Item) => HTMLElement,
  nameOf: (range: readonly Item[]) => string,
): HTMLElement[] {
  if (items.length <= MOST_ROWS) return items.map(rowOf);
  let size = MOST_ROWS;
  while (items.length > size * 20) size *= 10;
  return Array.from({ length: Math.ceil(items.length / size) }, (_, n) => {
    const range = items.slice(n * size, (n + 1) * size);
    return row(nameOf(range), [quiet(nameOf(range))], () => foldedList(range, rowOf, nameOf));
  });
}
