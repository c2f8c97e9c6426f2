// Most callers pass the same objects on every call, with a few more. Watching those objects spares comparing all their
// text with the cache's copies.
import { Watch } from "../../base/json/watch.ts";

export interface Readings<T> {
  values: T[];
  /** Hashes of the content: where two items in the same place have equal ids, they are equal. */
  ids: number[];
}

/** A caller's items, and what each was read as when it was first watched. */
export interface LiveHistory<T = unknown> extends Readings<T> {
  scope: number;
  watch: Watch;
  sizes: number[];
}

/** The newest items are not watched: callers copy or edit them to move a cache marker along. */
const UNWATCHED = 8;
/** How many items may have been added since the last call. */
const ITEMS_SEARCHED = 64;

/** By its last watched item, so that it holds the caller's objects no longer than the caller holds that one. */
let histories = new WeakMap<object, LiveHistory>();

export function forgetHistories(): void {
  histories = new WeakMap();
}

/** There is none if the objects are new. */
export function takeHistory<T>(items: readonly unknown[], scope: number): LiveHistory<T> | undefined {
  if (items.length <= UNWATCHED) return undefined;
  const key = items.slice(-UNWATCHED - ITEMS_SEARCHED).findLast((item) => histories.has(item as object)) as object;
  const history = histories.get(key) as LiveHistory<T> | undefined;
  histories.delete(key);
  // A list that lost its head has moved every item.
  const isAligned = history && (history.watch.length === 0 || items[history.watch.length - 1] === key);
  return isAligned && history.scope === scope ? history : undefined;
}

/** Takes items that were all read, with the sizes of those not yet watched. Nothing is watched until the same objects come a second time. */
export function keepHistory<T>(
  items: readonly unknown[],
  scope: number,
  history: LiveHistory<T> | undefined,
  { values, ids }: Readings<T>,
  newSizes: readonly number[],
): void {
  const watched = items.length - UNWATCHED;
  if (watched <= 0) return;
  histories.set(items[watched - 1] as object, history ?? { scope, watch: new Watch(), values: [], ids: [], sizes: [] });
  if (!history) return;
  const first = history.watch.length;
  for (let index = first; index < watched; index++) {
    history.watch.add(items[index]);
    history.values.push(values[index] as T);
    history.ids.push(ids[index] as number);
    history.sizes.push(newSizes[index - first] as number);
  }
}
