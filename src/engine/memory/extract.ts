// Has a model read the user's new messages for lasting facts. It never sees answers or tool output.

import type { GuardedLlm } from "../llm/llm.ts";
import { partsOf } from "../llm/prompts.ts";
import { abandonedEntries } from "../log/branches.ts";
import type { SessionName } from "../log/log.ts";
import { sessionRow, updateSessionIf } from "../log/sessions.ts";
import type { PassageIndex } from "../passages/passage-index.ts";
import { lockScope, userScope } from "../passages/scopes.ts";
import { KIND } from "../passages/write-passages.ts";
import { decode } from "../store/codec.ts";
import { type Guard, untilErased } from "../store/guard.ts";
import type { Store } from "../store/store.ts";
import type { SessionRow } from "../store/tables.ts";
import { type FactRecord, keyHash, RANK, readFacts, type Stored } from "./fact.ts";
import { applyFinding, FactSet } from "./fact-set.ts";
import { type Finding, findingsIn, groupsOf, type Reader } from "./findings.ts";
import { reviewSources } from "./follow-branch.ts";
import { type Utterance, utterancesAfter, utterancesAt } from "./utterances.ts";

/** So many facts are shown to the model beside some messages, so that it can update or retract them. */
const MOST_SHOWN = 30;
/** A query is about one thing only while it is short. */
const QUERY_TOKENS = 200;

/** The ids of the facts that the text bears on. Each part of it gives its best before any gives its second best. */
async function relatedIds(index: PassageIndex, user: string, text: string): Promise<string[]> {
  const ranked: { id: string; rank: number }[] = [];
  for (const query of partsOf(text, QUERY_TOKENS)) {
    const search = { scopes: [userScope(user)], query, budget: 0, skipsReranker: true };
    const found = await index.candidates({ ...search, include: ({ kind }) => kind === KIND.fact });
    const best = found.sort((a, b) => b.score - a.score).slice(0, MOST_SHOWN);
    ranked.push(...best.map(({ record }, rank) => ({ id: record.id, rank })));
  }
  return ranked.sort((a, b) => a.rank - b.rank).map(({ id }) => id);
}

/**
 * The likeliest first. "I have moved" shares no word with "Lives in Bergen", so what search finds is followed by facts
 * with a key, which have one value at a time, and then by the latest. Pinned facts are not a model's to change.
 */
async function factsBearingOn(index: PassageIndex, user: string, text: string): Promise<Stored[]> {
  const facts = await index.store.read((db) => readFacts(db, userScope(user), { ranks: [RANK.preference, RANK.fact] }));
  if (facts.length === 0) return [];
  const byId = new Map(facts.map((fact) => [fact.id, fact]));
  const related = (await relatedIds(index, user, text)).flatMap((id) => byId.get(id) ?? []);
  const latest = facts.toSorted((a, b) => Number(Boolean(b.key)) - Number(Boolean(a.key)) || b.at - a.at);
  return [...new Set([...related, ...latest])].slice(0, MOST_SHOWN);
}

/** The session's row lists them, and is read at every call. Nobody goes back further. */
const MOST_PASSED_OVER = 200;
/** How far back to look for other speakers. */
const ENTRIES_LOOKED_BACK = 100;

type Progress = Pick<SessionRow, "extracted" | "passed_over">;

interface Unread {
  messages: Utterance[];
  /** What the session's row should say once they have been read up to this entry, or else all of them. */
  progressAt(through: number | undefined): Progress;
}

const byUser = (utterances: readonly Utterance[]): Utterance[] =>
  utterances.filter(({ speaker }) => speaker === "user");

/** The next messages to read, or nothing if none is left up to the entry `last`. Those on a branch that the user went back to come first. */
async function nextUnread(store: Store, session: SessionRow, last: number): Promise<Unread | undefined> {
  const { extracted } = session;
  const passedOver = decode<number[]>(session.passed_over);
  if (extracted >= last && passedOver.length === 0) return undefined;
  const abandoned = await store.read((db) => abandonedEntries(db, session, passedOver.length > 0 ? 0 : extracted));
  const returned = passedOver.filter((seq) => !abandoned.has(seq));
  if (returned.length > 0) {
    return {
      messages: await utterancesAt(store, session, returned),
      progressAt: (through = extracted) => ({
        extracted,
        passed_over: JSON.stringify(passedOver.filter((seq) => abandoned.has(seq) || seq > through)),
      }),
    };
  }
  if (extracted >= last) return undefined;
  const page = await utterancesAfter(store, session, extracted);
  const messages = byUser(page.utterances);
  return {
    messages: messages.filter(({ seq }) => !abandoned.has(seq)),
    progressAt(through = page.through) {
      const skipped = messages.map(({ seq }) => seq).filter((seq) => seq <= through && abandoned.has(seq));
      return { extracted: through, passed_over: JSON.stringify([...passedOver, ...skipped].slice(-MOST_PASSED_OVER)) };
    },
  };
}

async function hasSeveralSpeakers(store: Store, session: SessionRow, messages: readonly Utterance[]): Promise<boolean> {
  const named = messages.find(({ name }) => name);
  if (!named) return false;
  const around = await utterancesAfter(store, session, Math.max(0, named.seq - ENTRIES_LOOKED_BACK));
  return [...messages, ...byUser(around.utterances)].some(({ name }) => name !== named.name);
}

/** Stores the findings and the session's progress together. Nothing, if another process got there first. */
function commitFindings(guard: Guard, session: SessionRow, progress: Progress, findings: readonly Finding[]) {
  const { key, owner, id, extracted, passed_over, switches } = session;
  return guard.write(async (db) => {
    const scope = await lockScope(db, userScope(owner));
    if (!(await updateSessionIf(db, { key, extracted, passed_over }, progress))) return [];
    const pinned = new Set((await readFacts(db, scope, { ranks: [RANK.pinned] })).map(({ key = "" }) => keyHash(key)));
    const stated = await FactSet.change(scope, (facts) =>
      findings.flatMap(({ statement, ...finding }) => {
        // A model's words must never take a pinned fact's place.
        const key = statement.key && !pinned.has(keyHash(statement.key)) ? statement.key : undefined;
        return applyFinding(facts, { ...finding, statement: { ...statement, key } }) ?? [];
      }),
    );
    // The user may have edited a message while the model was reading it.
    const current = await sessionRow(db, { user: owner, id });
    if (current && current.switches !== switches) await reviewSources(scope, key, 0);
    return stated;
  });
}

/** Reads some of the messages, and returns the facts that it stored. */
async function extractSome(
  index: PassageIndex,
  guard: Guard,
  model: GuardedLlm,
  session: SessionRow,
  { messages, progressAt }: Unread,
): Promise<FactRecord[]> {
  const { store, timeZone } = index;
  const isGroupChat = await hasSeveralSpeakers(store, session, messages);
  const reader: Reader = { model, user: session.owner, session: session.id, timeZone, isGroupChat };
  const findings: Finding[] = [];
  let last: number | undefined;
  for (const group of groupsOf(messages, model)) {
    // Progress is kept as soon as a message ends, so that a later failure costs little.
    if (last !== undefined && group[0]?.seq !== last) return commitFindings(guard, session, progressAt(last), findings);
    const known = await factsBearingOn(index, session.owner, group.map(({ text }) => text).join("\n"));
    await guard.check();
    findings.push(...(await findingsIn(reader, group, known)));
    last = group.at(-1)?.seq;
  }
  return commitFindings(guard, session, progressAt(undefined), findings);
}

/** The facts that were found and are still stored. Each message is read once. */
export async function extractFacts(index: PassageIndex, model: GuardedLlm, name: SessionName): Promise<FactRecord[]> {
  const { store } = index;
  const found = new Set<string>();
  let first: SessionRow | undefined;
  await untilErased(store, name, async (guard) => {
    for (;;) {
      const session = await store.read((db) => sessionRow(db, name));
      first ??= session;
      // A sub-agent was asked by its lead, not by the user. A session that has taken the name since may never be as long.
      if (!session || session.lead !== null || session.key !== first?.key) return;
      const unread = await nextUnread(store, session, first.last_entry);
      if (!unread) return;
      for (const { id } of await extractSome(index, guard, model, session, unread)) found.add(id);
    }
  });
  const stored = found.size > 0 ? await store.read((db) => readFacts(db, userScope(name.user), { history: true })) : [];
  const byId = new Map(stored.map((fact) => [fact.id, fact]));
  return [...found].flatMap((id) => byId.get(id) ?? []);
}
