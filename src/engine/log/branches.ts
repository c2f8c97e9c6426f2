// The versions of a session's history: what each entry is to its session, and how another branch is put in use.

import { describe, HoldallError } from "../../base/errors.ts";
import type { Format } from "../../core/formats/index.ts";
import { type Db, sessionRows, whereIn } from "../store/tables.ts";
import { branchTo, type Link, type Log } from "./log.ts";
import type { SessionState } from "./records.ts";

/** The values of `entries.abandoned`. */
export const STANDING = {
  inUse: 0,
  editedAway: 1,
  /** In another conversation of the same session, which nothing has replaced. */
  aside: 2,
  /** No branch that a user has seen: an edit without an answer, a trimmed request, or an answer that was respelt. */
  unused: 3,
} as const;
export type Standing = keyof typeof STANDING;

/** Search and facts rest on these. */
export const KEPT = [STANDING.inUse, STANDING.aside];

export interface NewEntry {
  hash: string;
  body: string;
}

/** A branch to store: what is logged of it already, and the rest. */
export interface Branch {
  format: Format;
  logged: Link;
  entries: readonly NewEntry[];
  at?: number | undefined;
  /** Default: it becomes the branch in use. */
  standing?: Standing | undefined;
  /** The entries that it takes the place of say the same, or stood in for it, so they are no branch to go back to. */
  respells?: boolean | undefined;
}

/** The entries that only the old branch has, and those that only the new one has, each the latest first. */
export function differenceOf(head: Link, newHead: Link): { left: Link[]; entered: Link[] } {
  const left: Link[] = [];
  const entered: Link[] = [];
  let from: Link | undefined = head;
  let to: Link | undefined = newHead;
  while (from && to && from !== to) {
    if (from.length >= to.length) {
      left.push(from);
      from = from.parent;
    } else {
      entered.push(to);
      to = to.parent;
    }
  }
  return { left, entered };
}

export function openingOf(link: Link): Link {
  let first = link;
  while (first.parent?.parent) first = first.parent;
  return first;
}

/** A conversation is known by the first entry that it ever had. */
export function conversationOf(link: Link, { openings }: SessionState): number {
  const { seq } = openingOf(link);
  return openings?.[seq] ?? seq;
}

/** Whether going from the head to `to` leaves the thread for another conversation, and so edits nothing in it. */
export const isTakeover = (log: Log, to: Link, state: SessionState): boolean =>
  to.length > 0 && conversationOf(to, state) !== conversationOf(log.head, state);

/** The entries that were set aside in the conversation of `link`. */
async function asideIn(db: Db, log: Log, link: Link, state: SessionState): Promise<Link[]> {
  const conversation = conversationOf(link, state);
  const members = new Set<Link | undefined>();
  for (const each of log.linksAfter(0))
    if (members.has(each.parent) || (each.length === 1 && conversationOf(each, state) === conversation))
      members.add(each);
  const aside = sessionRows(db, "entries", log.key).where("abandoned", "=", STANDING.aside);
  const rows = await aside.select("seq").execute();
  return rows.map(({ seq }) => log.link(seq)).filter((each) => members.has(each));
}

/** Marks the entries as the head moves to a logged one. It returns the number of the earliest that it marked. */
export async function switchBranch(db: Db, log: Log, to: Link, state: SessionState, leftAs: Standing): Promise<number> {
  const { left, entered } = differenceOf(log.head, to);
  const takesOver = isTakeover(log, to, state);
  const marks: [Link[], Standing][] = [
    [takesOver ? await asideIn(db, log, to, state) : [], "editedAway"],
    [left, takesOver ? "aside" : leftAs],
    [entered, "inUse"],
  ];
  const entries = db.updateTable("entries").where("session", "=", log.key);
  const seqsOf = (links: Link[]): number[] => links.map(({ seq }) => seq);
  for (const [links, standing] of marks)
    await whereIn(entries.set({ abandoned: STANDING[standing] }), "seq", seqsOf(links));
  return marks.flatMap(([links]) => links).reduce((least, { seq }) => Math.min(least, seq), Number.POSITIVE_INFINITY);
}

export interface BranchInfo {
  /** For `useBranch`. It still serves once the branch has grown. */
  id: string;
  inUse: boolean;
  /** It is another conversation, such as a request for a title, and no version of the one in use. */
  aside: boolean;
  /** The length of its history. */
  entries: number;
  /** The index of its first entry that the branch in use lacks. */
  index: number;
  /** When its last entry was stored. */
  at: Date;
}

/** The last entry of every branch, oldest first. */
async function endsOf(log: Log) {
  const rows = await log.store.read((db) =>
    sessionRows(db, "entries", log.key)
      .select(["seq", "parent", "abandoned", "at"])
      .where("abandoned", "<>", STANDING.unused)
      .where("seq", "<=", log.row?.last_entry ?? 0)
      .orderBy("seq")
      .execute(),
  );
  const parents = new Set(rows.map(({ parent }) => parent));
  const ends = rows.filter(({ seq }) => !parents.has(seq) || seq === log.head.seq);
  return ends.map(({ seq, abandoned, at }) => ({ link: log.link(seq), abandoned, at }));
}

type End = Awaited<ReturnType<typeof endsOf>>[number];

/** One branch for each version of the entry at `index`, in the order of the versions: the one in use, or else its latest. */
function versionsAt(index: number, ends: readonly End[], { head }: Log): End[] {
  const before = branchTo(head, index)[0]?.parent;
  const versions = new Map<number, End>();
  for (const end of ends) {
    const [version] = branchTo(end.link, index);
    const isVersion = version && version.parent === before && end.abandoned !== STANDING.aside;
    if (isVersion && versions.get(version.seq)?.link !== head) versions.set(version.seq, end);
  }
  return [...versions].sort(([a], [b]) => a - b).map(([, end]) => end);
}

export async function listBranches(log: Log, index: number | undefined): Promise<BranchInfo[]> {
  const inUse = new Set(branchTo(log.head));
  const ends = await endsOf(log);
  return (index === undefined ? ends : versionsAt(index, ends, log)).map(({ link, abandoned, at }) => {
    let shared = link;
    while (shared.parent && !inUse.has(shared)) shared = shared.parent;
    return {
      id: `branch-${link.seq}`,
      inUse: link === log.head,
      aside: abandoned === STANDING.aside,
      entries: link.length,
      index: shared.length,
      at: new Date(at),
    };
  });
}

/** Where the branch with this id ends now. Its last entry may have been added to since, or respelt. */
export async function endOfBranch(log: Log, id: string): Promise<Link> {
  const ends = (await endsOf(log)).map(({ link }) => link);
  const named = log.link(Number(/^branch-(\d+)$/.exec(id)?.[1]));
  for (let link = named; link.parent; link = link.parent) {
    const end = ends.includes(link) ? link : ends.findLast((each) => branchTo(each, link.length - 1)[0] === link);
    if (end) return end;
  }
  throw new HoldallError("NOT_FOUND", `The session has no branch with the id ${describe(id)}.`);
}

/** The entries after `after` that search and extraction pass over, since they were edited away or never used. */
export async function abandonedEntries(db: Db, { key }: { key: number }, after = 0): Promise<Set<number>> {
  const entries = sessionRows(db, "entries", key).select("seq").where("seq", ">", after);
  const rows = await entries.where("abandoned", "in", [STANDING.editedAway, STANDING.unused]).execute();
  return new Set(rows.map(({ seq }) => seq));
}
