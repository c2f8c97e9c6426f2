// Which entries of a session the user has left behind, by editing a message or regenerating an answer.
import { sql } from "kysely";
import { readPieces, wireOf } from "../../core/formats/index.ts";
import { createTermHasher } from "../../core/search/term-hashes.ts";
import { storedEntry } from "../store/codec.ts";
import { batches, type Db, type EntriesTable, type SessionRow, sessionRows } from "../store/tables.ts";

type Node = Pick<EntriesTable, "seq" | "parent" | "hash">;

/** Two first messages are one message, edited, if they have this many words and this share of their words in common. */
const EDIT = { leastWords: 2, leastShare: 0.5 };
/** A client may make a call of its own, as for a title, between a message and its edit. */
const OPENINGS_COMPARED = 3;
const MOST_COMPARED_CHARACTERS = 20_000;

function isEdit(a: ReadonlySet<number>, b: ReadonlySet<number>): boolean {
  const shared = [...a].filter((word) => b.has(word)).length;
  return shared >= EDIT.leastWords && shared >= EDIT.leastShare * (a.size + b.size - shared);
}

/** A client that drops old messages opens with one that was logged further down. That is no edit. */
function openingsOf(nodes: readonly Node[]): number[] {
  const continuing = new Set<string>();
  return nodes.flatMap(({ seq, parent, hash }) => {
    if (parent > 0) continuing.add(hash);
    return parent === 0 && !continuing.has(hash) ? seq : [];
  });
}

/** For each first message that is an edit, the original one. Any other starts a conversation of its own, and replaces nothing. */
async function originalsOf(db: Db, { key, format }: SessionRow, openings: number[]): Promise<Map<number, number>> {
  const originals = new Map<number, number>();
  if (openings.length < 2) return originals;
  const termsOf = createTermHasher();
  let recent: { seq: number; words: Set<number> }[] = [];
  for (const seqs of batches(openings, 50)) {
    const rows = sessionRows(db, "entries", key).select(["seq", "body", "checksum"]).where("seq", "in", seqs);
    for (const { seq, ...stored } of await rows.orderBy("seq").execute()) {
      const { pieces } = readPieces(wireOf(format), storedEntry(stored));
      const text = pieces.flatMap((piece) => (piece.kind === "text" ? piece.text : [])).join("\n");
      // Clients put their own text ahead of the user's.
      const words = new Set(termsOf(text.slice(-MOST_COMPARED_CHARACTERS)));
      const edited = recent.findLast((earlier) => isEdit(earlier.words, words));
      if (edited) originals.set(seq, originals.get(edited.seq) ?? edited.seq);
      recent = [...recent, { seq, words }].slice(-OPENINGS_COMPARED);
    }
  }
  return originals;
}

/**
 * The entries that are not on the kept branch of their conversation: the one in use, or else the one that was last added to.
 * With `after`, it returns none if all that was logged since that entry simply continues the branch in use.
 */
export async function abandonedEntries(db: Db, session: SessionRow, after = 0): Promise<Set<number>> {
  const { key, head, last_entry } = session;
  const entries = sessionRows(db, "entries", key).select(["seq", "parent", "hash"]).where("seq", "<=", last_entry);
  const forks = entries.where("seq", ">", after).where(sql<boolean>`parent <> seq - 1`);
  if (head === last_entry && !(await forks.limit(1).executeTakeFirst())) return new Set();

  const nodes = await entries.orderBy("seq").execute();
  const originals = await originalsOf(db, session, openingsOf(nodes));
  const conversationOf = new Map<number, number>();
  const keptEnds = new Map<number | undefined, number>();
  for (const { seq, parent } of nodes) {
    const conversation = conversationOf.get(parent) ?? originals.get(seq) ?? seq;
    conversationOf.set(seq, conversation);
    keptEnds.set(conversation, seq);
  }
  keptEnds.set(conversationOf.get(head), head);
  const parents = new Map(nodes.map(({ seq, parent }) => [seq, parent]));
  const abandoned = new Set(parents.keys());
  for (const end of keptEnds.values()) for (let seq = end; abandoned.delete(seq); ) seq = parents.get(seq) ?? 0;
  return abandoned;
}
