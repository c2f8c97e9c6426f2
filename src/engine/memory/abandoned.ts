import { sql } from "kysely";
import { type Db, type SessionRow, sessionRows } from "../store/tables.ts";

/**
 * The entries that an edit or a regenerated answer has replaced, if there was one after the entry `after`.
 * A branch with another first entry is a conversation of its own, and replaces nothing.
 */
export async function abandonedEntries(db: Db, { key }: SessionRow, after: number): Promise<Set<number>> {
  const entries = sessionRows(db, "entries", key).select(["seq", "parent"]);
  const forks = entries.where("seq", ">", after).where(sql<boolean>`parent > 0 and parent <> seq - 1`);
  if (!(await forks.limit(1).executeTakeFirst())) return new Set();

  const parents = new Map((await entries.orderBy("seq").execute()).map(({ seq, parent }) => [seq, parent]));
  const [roots, newest] = [new Map<number, number>(), new Map<number, number>()];
  for (const [seq, parent] of parents) {
    const root = roots.get(parent) ?? seq;
    roots.set(seq, root);
    newest.set(root, seq);
  }
  const abandoned = new Set(parents.keys());
  for (const last of newest.values()) for (let seq = last; abandoned.delete(seq); ) seq = parents.get(seq) ?? 0;
  return abandoned;
}
