import type { JsonObject } from "../../base/json/object.ts";
import { storedEntry } from "../store/codec.ts";
import type { Store } from "../store/store.ts";
import { batches, sessionRows } from "../store/tables.ts";
import type { Link, Log } from "./log.ts";
import { Moved } from "./logs.ts";

export interface LoggedEntry {
  link: Link;
  entry: JsonObject;
  at: number;
}

/** The entries behind links that are in the order of the log, read a page at a time. */
export async function* readEntries(store: Store, log: Log, links: readonly Link[]): AsyncGenerator<LoggedEntry[]> {
  for (const page of batches(links)) {
    const seqs = page.map(({ seq }) => seq);
    const [first = 0, last = 0] = [seqs[0], seqs.at(-1)];
    const rows = await store.read((db) =>
      sessionRows(db, "entries", log.row?.key ?? 0)
        .select(["seq", "at", "body", "checksum"])
        .where((row) => (last - first < seqs.length ? row.between("seq", first, last) : row("seq", "in", seqs)))
        .orderBy("seq")
        .execute(),
    );
    if (rows.length < page.length) throw new Moved(log.name);
    yield rows.map((row) => ({ link: log.link(row.seq), entry: storedEntry(row), at: row.at }));
  }
}
