// Knows the entries of the last reading again without outlining them. This runs over a whole history on every call, and the
// engine compiles small functions soonest, so each loop has its own.
import { countOnTape, matchesTape, type Tape, takeSnapshot } from "../../base/json/snapshot.ts";

/** What a history keeps of the caller's own entries. */
export interface Originals {
  /** The objects themselves, where they are trusted not to change. */
  trusted?: unknown[];
  /**
   * Otherwise one tape of all entries with the caller's own strings, which are known again without being read. It is kept
   * under the last entry, and so only for as long as the caller keeps that.
   */
  ownTape?: WeakMap<object, Tape>;
}

interface Earlier {
  seen: readonly { tape: Tape }[];
  originals: Originals;
}

interface Recognised {
  /** How many entries open both readings, and how many of those are the very objects that were trusted. */
  unchanged: number;
  identical: number;
  /** Call it once the new entries have been checked. It may take over what the earlier reading kept. */
  keep(): Originals;
}

function countIdentical(entries: readonly unknown[], trusted: readonly unknown[], most: number): number {
  let count = 0;
  // Unlike `===`, this does not fetch each object from memory to see what it is.
  while (count < most && Object.is(trusted[count], entries[count])) count++;
  return count;
}

function countMatching(entries: readonly unknown[], seen: Earlier["seen"], from: number): number {
  const most = Math.min(entries.length, seen.length);
  let count = from;
  while (count < most && matchesTape(entries[count], (seen[count] as { tape: Tape }).tape)) count++;
  return count;
}

export function byIdentity(entries: readonly unknown[], { seen, originals: { trusted = [] } }: Earlier): Recognised {
  const identical = countIdentical(entries, trusted, Math.min(entries.length, trusted.length));
  function keep(): Originals {
    trusted.length = identical;
    for (let index = identical; index < entries.length; index++) trusted.push(entries[index]);
    return { trusted };
  }
  return { identical, unchanged: countMatching(entries, seen, identical), keep };
}

export function byContent(entries: readonly unknown[], { seen, originals }: Earlier): Recognised {
  const lent = originals.ownTape?.get(entries[seen.length - 1] as object);
  const own = lent && countOnTape(entries, lent, Math.min(entries.length, seen.length));
  const unchanged = countMatching(entries, seen, own?.count ?? 0);
  const onlyAdds = unchanged === seen.length && own?.end === lent?.length;
  function keep(): Originals {
    // Only a caller who passes the same objects again gains by such a tape, so the first is empty.
    const tape = (onlyAdds ? lent : lent?.slice(0, own?.end)) ?? [];
    for (const entry of own ? entries.slice(own.count) : []) takeSnapshot(entry, false, tape);
    return { ownTape: new WeakMap(entries.slice(-1).map((last) => [last as object, tape])) };
  }
  return { identical: 0, unchanged, keep };
}
