// Brings what was said in a user's sessions into the search index. It runs before a search, so that sessions alone cost no index.

import { spansOf } from "../../core/search/chunks.ts";
import { abandonedEntries } from "../log/branches.ts";
import { updateSessionIf } from "../log/sessions.ts";
import type { PassageIndex } from "../passages/passage-index.ts";
import { lockScope, userScope } from "../passages/scopes.ts";
import { deletePassages, KIND, type NewPassage, passageRows, SPOKEN_KINDS } from "../passages/write-passages.ts";
import { type Guard, untilErased } from "../store/guard.ts";
import { type SessionRow, sessionsOf } from "../store/tables.ts";
import { type Utterance, utterancesAfter } from "./utterances.ts";

const CHUNK_WORDS = 120;
const LONG_ANSWER_LENGTH = 500;

function passagesOf(
  { key, id }: SessionRow,
  { seq, speaker, name, text, at, hash, ref, position }: Utterance,
): NewPassage[] {
  return spansOf(text, CHUNK_WORDS).map(({ start, end }, part) => ({
    kind: speaker === "assistant" && text.length > LONG_ANSWER_LENGTH ? KIND.longAnswer : KIND.said,
    origin: key,
    place: seq,
    at,
    record: {
      id: `${id}#${ref}${part > 0 ? `.${part + 1}` : ""}`,
      text: text.slice(start, end),
      source: speaker,
      context: name,
      said: { hash, ref, position },
    },
  }));
}

/** After a change of branch it goes over entries again, so it adds only what the index lacks. */
async function indexSession({ store, timeZone }: PassageIndex, guard: Guard, session: SessionRow): Promise<void> {
  const { key, switches } = session;
  const abandoned = await store.read((db) => abandonedEntries(db, session, session.indexed));
  for (let { indexed } = session; indexed < session.last_entry; ) {
    const { utterances, through } = await utterancesAfter(store, session, indexed);
    const rows = await passageRows(
      utterances.flatMap((utterance) => (abandoned.has(utterance.seq) ? [] : passagesOf(session, utterance))),
      timeZone,
    );
    const isOurs = await guard.write(async (db) => {
      const scope = await lockScope(db, userScope(session.owner));
      if (!(await updateSessionIf(db, { key, indexed, switches }, { indexed: through }))) return false;
      const own = scope
        .select("passages")
        .select(["seq", "place"])
        .where("origin", "=", key)
        .where("kind", "in", SPOKEN_KINDS);
      if (abandoned.size > 0 && indexed === session.indexed) {
        const gone = (await own.execute()).filter(({ place }) => abandoned.has(place)).map(({ seq }) => seq);
        await deletePassages(scope, "seq", gone, SPOKEN_KINDS);
      }
      const present = new Set((await own.where("place", ">", indexed).execute()).map(({ place }) => place));
      const missing = rows.filter(({ place }) => !present.has(place));
      await scope.append("passages", missing);
      return true;
    });
    if (!isOurs) return;
    indexed = through;
  }
}

async function catchUp(index: PassageIndex, guard: Guard, user: string): Promise<void> {
  const { store, observer } = index;
  // A sub-agent's session holds none of the user's words, and only its lead may search it.
  const behind = (): Promise<SessionRow[]> =>
    store.read((db) =>
      sessionsOf(db, user).where("lead", "is", null).whereRef("indexed", "<", "last_entry").orderBy("key").execute(),
    );
  let sessions = await behind();
  const goals = new Map(sessions.map(({ key, last_entry }) => [key, last_entry]));
  while (sessions.length > 0) {
    for (const [done, session] of sessions.entries()) {
      await indexSession(index, guard, session);
      observer.onProgress({ task: "indexing", done: done + 1, total: sessions.length });
    }
    // Another process may index a page first, and then this one goes on from there.
    sessions = (await behind()).filter(({ key, indexed }) => indexed < (goals.get(key) ?? 0));
  }
}

export function indexConversations(index: PassageIndex, user: string): Promise<void> {
  return index.indexing.run(user, (deadline) =>
    untilErased(index.store, { user }, (guard) => catchUp(index, Object.assign(guard, { deadline }), user)),
  );
}
