import type { JsonObject } from "../../base/json/object.ts";
import { withoutCacheMarkers } from "../../core/formats/index.ts";
import { storedEntry } from "../store/codec.ts";
import type { Store } from "../store/store.ts";
import { batches, sessionRows } from "../store/tables.ts";
import { rememberHash } from "./identity.ts";
import { branchTo, type Link, type Log } from "./log.ts";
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

/** The branch in use. A cache marker that the caller has since moved on is left out, or they would pile up past the limit. */
export async function readHistory(store: Store, log: Log): Promise<JsonObject[]> {
  const branch = branchTo(log.head);
  const lastCalled = branch.findLast((link) => log.callAt(link));
  const marked = new Set(lastCalled && log.callAt(lastCalled)?.marked);
  const entries: JsonObject[] = [];
  for await (const page of readEntries(store, log, branch)) {
    for (const { link, entry } of page) {
      const movedOn = link.length <= (lastCalled?.length ?? 0) && !marked.has(link.length - 1);
      const current = movedOn ? withoutCacheMarkers(entry) : entry;
      rememberHash(current, link.hash);
      entries.push(current);
    }
  }
  return entries;
}
