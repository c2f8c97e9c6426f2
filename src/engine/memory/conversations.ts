// Brings what was said in a user's sessions into the search index. It runs before a search, so that sessions alone cost no index.

import { readPieces, wireOf } from "../../core/formats/index.ts";
import { checkLetters, holdsMark, refOf } from "../../core/outline/marks.ts";
import { spansOf } from "../../core/search/chunks.ts";
import { updateSessionIf } from "../log/logs.ts";
import type { PassageIndex } from "../passages/passage-index.ts";
import { lockScope, userScope } from "../passages/scopes.ts";
import {
  addPassages,
  deletePassages,
  KIND,
  type NewPassage,
  passageRows,
  SPOKEN_KINDS,
} from "../passages/write-passages.ts";
import { storedEntry } from "../store/codec.ts";
import { Guard, unlessErased } from "../store/guard.ts";
import type { Store } from "../store/store.ts";
import { type SessionRow, scopeRows, sessionRows, sessionsOf } from "../store/tables.ts";
import { abandonedEntries } from "./abandoned.ts";
import { isForgotten, readForgotten } from "./forgotten.ts";

const CHUNK_WORDS = 120;
const LONG_ANSWER_LENGTH = 500;
const PAGE = 400;

/** The prose of one entry. Tool calls and results, reasoning and system text are no part of it. */
export interface Utterance {
  seq: number;
  speaker: "user" | "assistant";
  text: string;
  at: number;
  hash: string;
  ref: string;
  position: number;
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
  const forgotten = await store.read((db) => readForgotten(db, session.owner));
  const utterances = rows.flatMap(({ seq, at, hash, position, ...stored }): Utterance[] => {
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
    return [
      {
        seq,
        speaker: role === "model" ? "assistant" : "user",
        text,
        at,
        hash,
        position,
        ref: refOf(position, checkLetters(role, pieces)),
      },
    ];
  });
  return {
    utterances,
    through: rows.length < PAGE ? Math.max(session.last_entry, rows.at(-1)?.seq ?? 0) : (rows.at(-1)?.seq ?? 0),
  };
}

function passagesOf(session: string, { seq, speaker, text, at, hash, ref, position }: Utterance): NewPassage[] {
  return spansOf(text, CHUNK_WORDS, false).map(({ start, end }, part) => ({
    kind: speaker === "assistant" && text.length > LONG_ANSWER_LENGTH ? KIND.longAnswer : KIND.said,
    place: seq,
    at,
    record: {
      id: `${session}#${ref}${part > 0 ? `.${part + 1}` : ""}`,
      text: text.slice(start, end),
      source: speaker,
      said: { hash, ref, position },
    },
  }));
}

async function indexSession(store: Store, guard: Guard, session: SessionRow): Promise<void> {
  const abandoned = await store.read((db) => abandonedEntries(db, session, session.indexed));
  for (let { indexed } = session; indexed < session.last_entry; ) {
    const { utterances, through } = await utterancesAfter(store, session, indexed);
    const rows = passageRows(
      utterances.flatMap((utterance) => (abandoned.has(utterance.seq) ? [] : passagesOf(session.id, utterance))),
    );
    const isOurs = await guard.write(async (db) => {
      const scope = await lockScope(db, userScope(session.owner));
      if (!(await updateSessionIf(db, { key: session.key, indexed }, { indexed: through }))) return false;
      if (abandoned.size > 0) {
        const own = scopeRows(db, "passages", scope.key).select(["seq", "place"]).where("origin", "=", session.key);
        const gone = (await own.execute()).filter(({ place }) => abandoned.has(place)).map(({ seq }) => seq);
        await deletePassages(db, scope.key, "seq", gone, SPOKEN_KINDS);
      }
      await addPassages(db, scope.key, session.key, rows);
      return true;
    });
    if (!isOurs) return;
    indexed = through;
  }
}

async function catchUp({ store, observer }: PassageIndex, guard: Guard, user: string): Promise<void> {
  const behind = (): Promise<SessionRow[]> =>
    store.read((db) => sessionsOf(db, user).whereRef("indexed", "<", "last_entry").orderBy("key").execute());
  let sessions = await behind();
  const goals = new Map(sessions.map(({ key, last_entry }) => [key, last_entry]));
  while (sessions.length > 0) {
    for (const [done, session] of sessions.entries()) {
      await indexSession(store, guard, session);
      observer.onProgress({ task: "indexing", done: done + 1, total: sessions.length });
    }
    // Another process may index a page first, and then this one goes on from there.
    sessions = (await behind()).filter(({ key, indexed }) => indexed < (goals.get(key) ?? 0));
  }
}

export function indexConversations(index: PassageIndex, user: string): Promise<void> {
  return index.indexing.run(user, async (deadline) => {
    const guard = await Guard.begin(index.store, { user });
    guard.deadline = deadline;
    await guard.redoing(() => catchUp(index, guard, user)).catch(unlessErased);
  });
}
