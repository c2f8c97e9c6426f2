// What was said in a session, for the search index and for extraction.
import type { Selectable } from "kysely";
import { readPieces, wireOf } from "../../core/formats/index.ts";
import { checkLetters, holdsMark, refOf } from "../../core/outline/marks.ts";
import { speakerName } from "../llm/prompt-text.ts";
import { storedEntry } from "../store/codec.ts";
import type { Store } from "../store/store.ts";
import { type EntriesTable, type SessionRow, sessionRows } from "../store/tables.ts";
import { isForgotten, readForgotten } from "./forgotten.ts";

const PAGE = 400;

/** The prose of one entry. Tool calls and results, reasoning and system text are no part of it. */
export interface Utterance {
  seq: number;
  speaker: "user" | "assistant";
  /** Which user it was, in a chat that names them. */
  name: string | undefined;
  text: string;
  at: number;
  hash: string;
  ref: string;
  position: number;
}

async function utterancesIn(
  store: Store,
  session: SessionRow,
  rows: readonly Selectable<EntriesTable>[],
): Promise<Utterance[]> {
  const forgotten = await store.read((db) => readForgotten(db, session.owner));
  return rows.flatMap(({ seq, at, hash, position, ...stored }): Utterance[] => {
    const { role, pieces } = readPieces(wireOf(session.format), storedEntry(stored));
    // A caller may log a request that already holds a note, which would feed memory back into itself.
    const own = pieces.map(({ kind, text }) =>
      kind !== "text"
        ? ""
        : holdsMark({ kind: "text", text })
          ? text.replace(/<holdall-(note|digest)>.*?(<\/holdall-\1>|$)/gs, "")
          : text,
    );
    const text = own.filter(Boolean).join("\n").trim();
    if (role === "system" || !text || isForgotten(forgotten, hash, pieces)) return [];
    const given = role === "model" ? undefined : pieces[0]?.speaker;
    return [
      {
        seq,
        speaker: role === "model" ? "assistant" : "user",
        name: given ? speakerName(given) : undefined,
        text,
        at,
        hash,
        position,
        ref: refOf(position, checkLetters(role, pieces)),
      },
    ];
  });
}

/** One page of what was said after the entry `after`, on any branch, and the last entry that it covers. */
export async function utterancesAfter(
  store: Store,
  session: SessionRow,
  after: number,
): Promise<{ utterances: Utterance[]; through: number }> {
  const rows = await store.read((db) =>
    sessionRows(db, "entries", session.key).selectAll().where("seq", ">", after).orderBy("seq").limit(PAGE).execute(),
  );
  const last = rows.at(-1)?.seq ?? 0;
  return {
    utterances: await utterancesIn(store, session, rows),
    through: rows.length < PAGE ? Math.max(session.last_entry, last) : last,
  };
}

export async function utterancesAt(store: Store, session: SessionRow, seqs: readonly number[]): Promise<Utterance[]> {
  const rows = await store.read((db) =>
    sessionRows(db, "entries", session.key).selectAll().where("seq", "in", seqs).orderBy("seq").execute(),
  );
  return utterancesIn(store, session, rows);
}

/** Whether a name in a chat is that of the user whose memory this is. */
export const isOwnName = (name: string, user: string): boolean =>
  name.toLowerCase() === speakerName(user).toLowerCase();
