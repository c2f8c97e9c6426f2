// What memory and documents add to a turn. It is fetched once, and stored with the call. Only shared facts come later.

import { dayOf } from "../../../base/text/day.ts";
import { edgeOrder } from "../../../core/assemble/assemble.ts";
import { defused, indented } from "../../../core/outline/marks.ts";
import { outdatedNote, type Passage } from "../../../core/search/passage.ts";
import { select } from "../../../core/search/select.ts";
import { fingerprint } from "../../log/identity.ts";
import type { NoteItem, Retrieved, StoredPassage } from "../../log/records.ts";
import { RANK, readFacts, withKey } from "../../memory/fact.ts";
import { searchMemory } from "../../memory/search-memory.ts";
import type { Search } from "../../passages/passage-index.ts";
import { collectionScope, userScope } from "../../passages/scopes.ts";
import { type Found, KIND } from "../../passages/write-passages.ts";
import { noteItem } from "./note.ts";
import type { MemoryRetrieval, PrepareOptions, Retrieval } from "./options.ts";
import { sharedFacts } from "./shared-facts.ts";
import type { Turn } from "./steps.ts";
import { turnQuery } from "./turn.ts";

/** Shares of the room. `usual` is the budget when none is given, and `most` limits one that is. */
const CAPS = {
  profile: { share: 0.08, usual: 400 },
  memory: { share: 0.1, usual: 1000, most: 0.25 },
  documents: { share: 0.2, usual: 3000, most: 0.4 },
};
/** A passage far weaker than the best is more likely to distract than to help. */
const LEAST_SHARE_OF_BEST = 0.3;
const PROFILE_FACTS_READ = 100;
const MOST_SHARED_AT_ONCE = 3;

const attribute = (text: string): string => JSON.stringify(text).replace(/[<>]/g, (mark) => (mark === "<" ? "‹" : "›"));

const profileText = ({ text, at = 0 }: StoredPassage, timeZone: string): string =>
  `- ${indented(defused(text)).trimStart()} (${dayOf(at, timeZone)})`;

function passageText(
  { id, source, scope, author, at = 0, supersededAt, text }: StoredPassage,
  timeZone: string,
): string {
  const shared = Object.entries({ scope, author }).map(([name, value]) =>
    value ? ` ${name}=${attribute(value)}` : "",
  );
  const outdated = supersededAt === undefined ? "" : ` outdated="${outdatedNote(dayOf(supersededAt, timeZone))}"`;
  return `<holdall-source id=${attribute(id)} from=${attribute(source)}${shared.join("")} date="${dayOf(at, timeZone)}"${outdated}>\n${defused(text)}\n</holdall-source>`;
}

export function retrievedItems({ profile, passages }: Retrieved, timeZone: string): NoteItem[] {
  return [
    ...profile.map((fact) => noteItem("profile", fact.id, profileText(fact, timeZone), true)),
    ...edgeOrder(passages).map((passage) => noteItem("passage", passage.id, passageText(passage, timeZone), true)),
  ];
}

/** As many of the passages as fit once they are framed, in their order. */
function fitting({ conversation, index }: Turn, passages: StoredPassage[], tokens: number, frame = passageText) {
  let left = tokens;
  return passages.filter((passage) => {
    const cost = conversation.meter.text(frame(passage, index.timeZone)) + 1;
    if (cost > left) return false;
    left -= cost;
    return true;
  });
}

async function profileOf(turn: Turn): Promise<StoredPassage[]> {
  const filter = { ranks: [RANK.preference, RANK.fact], limit: PROFILE_FACTS_READ };
  const facts = await turn.store.read((db) => readFacts(db, userScope(turn.log.name.user), filter));
  const passages = facts.map((fact) => ({ id: fact.id, text: withKey(fact), source: fact.kind, at: fact.at }));
  return fitting(turn, passages, Math.min(CAPS.profile.usual, turn.room * CAPS.profile.share), profileText);
}

type Question = Pick<Search, "query" | "background" | "budget" | "signal" | "warn">;

function questionFor(turn: Turn, source: "memory" | "documents", { query, budget }: Retrieval): Question {
  const { conversation, task, index, room } = turn;
  const { share, usual, most } = CAPS[source];
  return {
    ...(query === undefined ? turnQuery(conversation.outlines, task, index.language) : { query }),
    budget: Math.floor(budget === undefined ? Math.min(usual, room * share) : Math.min(budget, room * most)),
    signal: turn.options.signal,
    warn: (warning) => turn.warnings.push(warning),
  };
}

function chosenFrom(turn: Turn, found: Found[], { query, budget }: Question): StoredPassage[] {
  const count = turn.conversation.meter.text;
  const best = Math.max(0, ...found.map(({ score }) => score));
  const strong = found.filter(({ score }) => score >= best * LEAST_SHARE_OF_BEST);
  // Room is kept for one frame, so that a best match that had to be cut short still fits.
  const { id = "", source = "" } = found[0]?.passage ?? {};
  const frame = count(passageText({ id, source, text: "" }, turn.index.timeZone)) + 8;
  return fitting(turn, select(strong, query, { budget: budget - frame, count }).map(storedPassage), budget);
}

const storedPassage = ({ at, supersededAt, ...passage }: Passage): StoredPassage => ({
  ...passage,
  at: at?.getTime(),
  supersededAt: supersededAt?.getTime(),
});

function withItsKey(found: Found): Found {
  const text = withKey({ key: found.record.context, text: found.record.text });
  return { ...found, passage: { ...found.passage, text } };
}

async function fromMemory(turn: Turn, options: MemoryRetrieval, profile: StoredPassage[]): Promise<StoredPassage[]> {
  const { index, log, last, conversation } = turn;
  // This session's own words are news only once they have left the window. Pinned facts are in the request anyway.
  const firstSent = last?.call.plan.cut ? (last.call.recentRounds[0]?.start ?? 0) - conversation.lead : 0;
  const isNews = ({ record: { id, said }, origin }: Found): boolean =>
    said
      ? origin !== log.key || (said.position > 0 && said.position < firstSent)
      : !profile.some((fact) => fact.id === id);
  const question = questionFor(turn, "memory", options);
  const found = await searchMemory(index, userScope(log.name.user), {
    ...question,
    conversations: options.conversations ?? true,
    include: ({ kind, group }) => kind !== KIND.pinnedFact && (firstSent > 0 || group !== -log.key),
  });
  return chosenFrom(turn, found.filter(isNews).map(withItsKey), question);
}

async function fromDocuments(
  turn: Turn,
  documents: NonNullable<PrepareOptions["documents"]>,
): Promise<StoredPassage[]> {
  const question = questionFor(turn, "documents", documents);
  const scopes = [...new Set(documents.collections)].map(collectionScope);
  return chosenFrom(turn, await turn.index.candidates({ ...question, scopes, where: documents.where }), question);
}

/** Adds the shared facts that the newest entries bear on. Those of earlier steps give way, and stay in their notes until a cut. */
async function withSharedFacts(turn: Turn, retrieved: Retrieved, isFirst: boolean): Promise<Retrieved> {
  const { memory } = turn.options;
  if (typeof memory !== "object" || !memory.scopes?.length) return retrieved;
  const { query, budget } = questionFor(turn, "memory", isFirst ? memory : { ...memory, query: "" });
  const found = await sharedFacts(turn, isFirst ? query : undefined);
  const arrived = found.filter(({ record }) => !retrieved.passages.some(({ id }) => id === record.id));
  if (arrived.length === 0) return retrieved;
  const newest = arrived.slice(0, MOST_SHARED_AT_ONCE).map((each) => storedPassage(withItsKey(each).passage));
  const kept = fitting(turn, [...newest, ...retrieved.passages.filter(({ scope }) => scope)], budget);
  return { ...retrieved, passages: [...kept, ...retrieved.passages.filter(({ scope }) => !scope)] };
}

/** `earlier` is what the last call retrieved, if all of that may still be sent. */
export async function retrieve(turn: Turn, earlier: Retrieved | undefined): Promise<Retrieved | undefined> {
  const { memory, documents } = turn.options;
  if (!memory && !documents) return undefined;
  const key = fingerprint(JSON.stringify([turn.task - turn.conversation.lead, memory, documents]));
  if (earlier?.key === key) return withSharedFacts(turn, earlier, false);
  const profile = memory ? await profileOf(turn) : [];
  const remembered = memory ? await fromMemory(turn, memory === true ? {} : memory, profile) : [];
  const read = documents ? await fromDocuments(turn, documents) : [];
  // Scores of different searches do not compare, so the two take turns.
  const ranked = [remembered, read].flatMap((list) => list.map((passage, rank) => ({ passage, rank })));
  const passages = ranked.sort((a, b) => a.rank - b.rank).map(({ passage }) => passage);
  return withSharedFacts(turn, { key, profile, passages }, true);
}
