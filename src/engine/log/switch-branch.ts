import { batches, type Db } from "../store/tables.ts";
import type { Link } from "./log.ts";

/** The entries that only the old branch has, and those that only the new one has, each the latest first. */
export function differenceOf(head: Link, newHead: Link): { left: number[]; entered: number[] } {
  const left: number[] = [];
  const entered: number[] = [];
  let from: Link | undefined = head;
  let to: Link | undefined = newHead;
  while (from && to && from !== to) {
    if (from.length >= to.length) {
      left.push(from.seq);
      from = from.parent;
    } else {
      entered.push(to.seq);
      to = to.parent;
    }
  }
  return { left, entered };
}

/** Keeps `entries.abandoned` true as the head moves between logged entries. It visits only those whose mark changes. */
export async function switchBranch(db: Db, session: number, head: Link, newHead: Link): Promise<void> {
  const { left, entered } = differenceOf(head, newHead);
  const entries = db.updateTable("entries").where("session", "=", session);
  for (const seqs of batches(left)) await entries.set({ abandoned: 1 }).where("seq", "in", seqs).execute();
  for (const seqs of batches(entered)) await entries.set({ abandoned: 0 }).where("seq", "in", seqs).execute();
}
