// Which record each id of an action was taken from.
import type { Outline } from "../../../core/outline/outline.ts";
import { type Field, type FoundRecord, fieldsOf, recordsIn } from "./records.ts";

/** A value that more of a result's records share, such as the customer of 500 orders, is the id of none. */
const MOST_SHARERS = 20;
/** A receipt such as `{"id": …, "ok": true}` does not replace a full record. */
const LEAST_SHARE_TO_REPLACE = 0.5;

export interface Source {
  id: string;
  /** The fields of each record in the result that holds the id. Nothing tells which one the model read, so any will do. */
  records: Field[][];
  /** For each place where the id stood, every id that the history has at that place. */
  kin: Set<string>[];
}

const sizeOf = ({ records }: Source): number => Math.max(0, ...records.map(({ length }) => length));

/** For each call, the newest result that held a record of each value that its action `used`. */
export function sourcesOf(
  outlines: readonly Outline[],
  lengths: readonly number[],
  used: readonly (readonly string[])[],
): Source[][] {
  const wanted = new Set(used.flat());
  const idsAt = new Map<string, Set<string>>();
  const newest = new Map<string, Source>();

  function read({ pieces }: Outline): void {
    const holders = new Map<string, FoundRecord[]>();
    for (const record of pieces.flatMap(({ kind, text }) => (kind === "result" ? recordsIn(text) : []))) {
      const { id, place } = record;
      idsAt.set(place, (idsAt.get(place) ?? new Set<string>()).add(id));
      if (!wanted.has(id)) continue;
      if (!holders.has(id)) holders.set(id, []);
      holders.get(id)?.push(record);
    }
    for (const [id, found] of holders) {
      if (found.length > MOST_SHARERS) continue;
      const kin = found.flatMap(({ place }) => idsAt.get(place) ?? []);
      const source = { id, records: found.map(fieldsOf), kin };
      const before = newest.get(id);
      if (!before || sizeOf(source) >= sizeOf(before) * LEAST_SHARE_TO_REPLACE) newest.set(id, source);
    }
  }

  return lengths.map((length, n) => {
    for (const outline of outlines.slice(lengths[n - 1] ?? 0, length)) read(outline);
    return (used[n] ?? []).flatMap((value) => newest.get(value) ?? []);
  });
}
