import type { Format } from "../../core/formats/index.ts";
import { decode } from "../store/codec.ts";
import { unguardedCall } from "../store/guarded-form.ts";
import type { Store } from "../store/store.ts";
import { type Db, type SessionRow, sessionRows } from "../store/tables.ts";
import type { CallRecord, SessionState } from "./records.ts";

export interface SessionName {
  user: string;
  id: string;
  /** Present for a session that was reached through `child`. */
  lead?: SessionName | undefined;
}

/** An entry's place in the log. Its parent and its hash identify it, so the log is a tree of branches. */
export interface Link {
  seq: number;
  hash: string;
  /** The length of the branch that ends here. */
  length: number;
  parent: Link | undefined;
  child: Link | undefined;
  sibling: Link | undefined;
  /** The latest call whose history ended here. */
  call?: LoggedCall | undefined;
}

export interface LoggedCall extends CallRecord {
  seq: number;
  epoch: number;
  entry: Link;
}

export interface Summary {
  entry: Link;
  text: string;
}

const LINK_BYTES = 300;

/** What a process knows of one session: everything but the entries' text. Only `refresh` changes it. */
export class Log {
  readonly store: Store;
  name: SessionName;
  /** Absent until the session's first write. */
  row: SessionRow | undefined;
  state: SessionState = { pins: [], checkpoints: [] };
  readonly root: Link = { seq: 0, hash: "", length: 0, parent: undefined, child: undefined, sibling: undefined };
  /** Oldest first. */
  readonly calls = new Map<number, LoggedCall>();
  lastCall: LoggedCall | undefined;
  summaries: Summary[] = [];
  /** By counting rules, then by the entry's hash. */
  readonly sizes = new Map<string, Map<string, number[]>>();
  readonly #links: Link[] = [this.root];
  #callBytes = 0;

  constructor(store: Store, name: SessionName) {
    this.store = store;
    this.name = name;
  }

  /** 0, which has no rows, until the session's first write. */
  get key(): number {
    return this.row?.key ?? 0;
  }

  get format(): Format | undefined {
    return (this.row?.format ?? undefined) as Format | undefined;
  }

  get head(): Link {
    return this.link(this.row?.head ?? 0);
  }

  /** Roughly the memory that this holds. */
  get bytes(): number {
    return 2000 + this.#links.length * LINK_BYTES + this.#callBytes + 2 * (this.row?.state.length ?? 0);
  }

  link(seq: number): Link {
    return this.#links[seq] ?? this.root;
  }

  /** The links that were logged after the first `count`, on any branch. */
  linksAfter(count: number): Link[] {
    return this.#links.slice(count + 1).filter(Boolean);
  }

  /** The latest call on a branch that passes the test. */
  lastCallOn(branch: readonly Link[], test = (_: LoggedCall): boolean => true): LoggedCall | undefined {
    return branch.findLast(({ call }) => call && test(call))?.call;
  }

  /** The summary that covers most of a branch. */
  summaryOf(branch: readonly Link[]): Summary | undefined {
    const onBranch = this.summaries.filter(({ entry }) => branch[entry.length - 1] === entry);
    return onBranch.sort((a, b) => b.entry.length - a.entry.length)[0];
  }

  /** Reads what was written since the last time, up to the moment of `row`. */
  async refresh(db: Db, row: SessionRow): Promise<void> {
    const known = this.row;
    if (known?.version !== row.version) {
      await this.#readEntries(db, row);
      await this.#readCalls(db, row, known?.call_deletions === row.call_deletions ? known.last_call : 0);
      if (!known) await this.#readSizes(db, row);
      const summaries = await sessionRows(db, "summaries", row.key).selectAll().orderBy("created_at").execute();
      this.summaries = summaries.map(({ entry, text }) => ({ entry: this.link(entry), text: decode<string>(text) }));
      this.state = decode(row.state);
    }
    this.row = row;
  }

  async #readEntries(db: Db, { key, last_entry }: SessionRow): Promise<void> {
    if (last_entry < this.#links.length) return;
    const rows = await sessionRows(db, "entries", key)
      .select(["seq", "parent", "hash"])
      .where("seq", ">=", this.#links.length)
      .where("seq", "<=", last_entry)
      .orderBy("seq")
      .execute();
    for (const row of rows) {
      const parent = this.link(row.parent);
      const length = parent.length + 1;
      parent.child = { ...row, parent, length, child: undefined, sibling: parent.child, call: undefined };
      this.#links[row.seq] = parent.child;
    }
  }

  async #readCalls(db: Db, { key, last_call }: SessionRow, after: number): Promise<void> {
    if (last_call <= after) return;
    const rows = await sessionRows(db, "calls", key)
      .selectAll()
      .where("seq", ">", after)
      .where("seq", "<=", last_call)
      .orderBy("seq")
      .execute();
    if (after === 0) {
      for (const { entry } of this.calls.values()) entry.call = undefined;
      this.calls.clear();
      [this.lastCall, this.#callBytes] = [undefined, 0];
    }
    for (const { seq, epoch, entry, record } of rows) {
      this.lastCall = { ...decode<CallRecord>(unguardedCall(record)), seq, epoch, entry: this.link(entry) };
      this.calls.set(seq, this.lastCall);
      this.lastCall.entry.call = this.lastCall;
      this.#callBytes += 200 + 4 * record.length;
    }
  }

  async #readSizes(db: Db, { key }: SessionRow): Promise<void> {
    for (const { rules, sizes } of await sessionRows(db, "sizes", key).select(["rules", "sizes"]).execute()) {
      const byHash = this.sizes.get(rules) ?? new Map<string, number[]>();
      for (const [seq = 0, ...pieces] of decode<number[][]>(sizes)) byHash.set(this.link(seq).hash, pieces);
      this.sizes.set(rules, byHash);
    }
  }
}

export function childOf(parent: Link, hash: string | undefined): Link | undefined {
  let child = parent.child;
  while (child && child.hash !== hash) child = child.sibling;
  return child;
}

/** The logged links that go on from `from`, for as long as `next` finds the one at each step. */
export function follow(from: Link, next: (last: Link, step: number) => Link | undefined): Link[] {
  const links: Link[] = [];
  for (let link = next(from, 0); link; link = next(link, links.length)) links.push(link);
  return links;
}

/** The branch that ends at `last`, oldest first, without its first `skipped` entries. */
export function branchTo(last: Link, skipped = 0): Link[] {
  const links: Link[] = [];
  for (let link = last; link.parent && link.length > skipped; link = link.parent) links.push(link);
  return links.reverse();
}
