import { describe, HoldallError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json/object.ts";
import { dateIn } from "../../base/text/day.ts";
import { positionOf } from "../../core/outline/marks.ts";
import { Pairing } from "../../core/outline/pairing.ts";
import { entryText, type Heading, headingOf, pageOf, partOf } from "../../core/recall/passages.ts";
import { asksForPage, type RecallQuestion } from "../../core/recall/recall.ts";
import { candidatesIn, fillOf } from "../../core/recall/search.ts";
import type { Passage } from "../../core/search/passage.ts";
import { type Candidate, select } from "../../core/search/select.ts";
import type { Tokenizer } from "../../core/tokens/counter.ts";
import { abandonedEntries } from "../log/branches.ts";
import { type LoggedPieces, readingOf, readLog, type WholeLog } from "../log/entries.ts";
import { branchTo, type Link, type Log } from "../log/log.ts";
import type { Logs } from "../log/logs.ts";
import { descendantsOf } from "../log/sessions.ts";
import { indexConversations } from "../memory/conversations.ts";
import { forgottenAmong, isForgotten, readShown, type Shown } from "../memory/forgotten.ts";
import type { PassageIndex } from "../passages/passage-index.ts";
import { userScope } from "../passages/scopes.ts";
import { guardedForm } from "../store/guarded-form.ts";
import type { Services } from "./services.ts";

/** A session that is read, and for a sub-agent's, its name below the session that asks. */
interface Reached {
  log: Log;
  child?: string;
}

/** `entry` says where the entry is until `withEntries` reads it, so that only what is returned is read. */
function headingOfLogged({ log, child }: Reached, logged: LoggedPieces, { timeZone }: PassageIndex): Heading {
  const heading = headingOf(logged.ref, logged);
  const said = heading.source === "user" && log.row?.lead ? "delegated prompt" : heading.source;
  const source = child === undefined ? said : `sub-agent ${child}: ${said}`;
  return { ...heading, source, entry: { log, seq: logged.seq } satisfies Whereabouts, at: dateIn(timeZone, logged.at) };
}

interface Whereabouts {
  log: Log;
  seq: number;
}

/** Does `work` on each of a session's descendants, in their own turn. */
async function inChildren<T>(logs: Logs, { name }: Log, work: (child: Reached) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (const { id } of await logs.store.read((db) => descendantsOf(db, name)))
    results.push(await logs.use({ user: name.user, id }, (log) => work({ log, child: id.slice(name.id.length + 1) })));
  return results;
}

/** The whole log, with the entries that hold a forgotten fact read again without it. */
async function readShownLog(log: Log): Promise<WholeLog> {
  const read = await readLog(log);
  const forgotten = await forgottenAmong(log, read.entries);
  const holders = read.entries.flatMap(({ seq, hash, pieces }) =>
    isForgotten(forgotten, hash, pieces) ? log.link(seq) : [],
  );
  if (holders.length === 0) return read;
  const struck = new Map((await readShown(log, holders)).map((entry) => [entry.seq, entry]));
  const entries = read.entries.map((entry) => struck.get(entry.seq) ?? entry);
  return { entries, pairing: new Pairing().extend(entries) };
}

async function withEntries(passages: readonly Passage[]): Promise<Passage[]> {
  const places = passages.map(({ entry }) => entry as Whereabouts);
  const entries = new Map<Link, JsonObject>();
  for (const log of new Set(places.map((place) => place.log))) {
    const seqs = new Set(places.flatMap((place) => (place.log === log ? place.seq : [])));
    const links = [...seqs].sort((a, b) => a - b).map((seq) => log.link(seq));
    for (const { seq, entry } of await readShown(log, links)) entries.set(log.link(seq), entry);
  }
  return places.map(({ log, seq }, i) => ({ ...(passages[i] as Passage), entry: entries.get(log.link(seq)) }));
}

/** Looks on every branch, since a ref may outlive the branch that it was made on. */
async function entryWithRef(reached: Reached, ref: string): Promise<(Reached & { found: Shown })[]> {
  const { log } = reached;
  const position = positionOf(ref) ?? -1;
  // A stub carries the ref of the form that the entry had when the stub was written: struck, whole or as in release 0.1.0.
  const hasRef = ({ stored, ...shown }: Shown): boolean =>
    [shown.ref, stored.ref].includes(ref) ||
    readingOf(log.format, stored, guardedForm(stored.entry) as JsonObject).ref === ref;
  const inUse = branchTo(log.head).slice(position, position + 1);
  for (const links of [inUse, log.linksAfter(0).filter(({ length }) => length === position + 1)]) {
    const found = (await readShown(log, links)).findLast(hasRef);
    if (found) return [{ ...reached, found }];
  }
  return [];
}

/** The session's own entry, or else its children's. Refs are short, so two children may have different entries under one. */
async function entriesWithRef(logs: Logs, log: Log, ref: string): ReturnType<typeof entryWithRef> {
  const own = await entryWithRef({ log }, ref);
  const all = own.length > 0 ? own : (await inChildren(logs, log, (child) => entryWithRef(child, ref))).flat();
  if (all.length > 0) return [...new Map(all.map((each) => [entryText(each.found.pieces), each])).values()];
  throw new HoldallError("NOT_FOUND", `No entry of this session has the ref ${describe(ref)}. Copy the ref exactly.`);
}

/** Tool output is found only by its words. With an embedder, what was said is found by its meaning too. */
async function candidatesByMeaning(
  index: PassageIndex,
  log: Log,
  entries: readonly LoggedPieces[],
  { query, budget, byWords }: { query: string; budget: number; byWords: readonly Candidate[] },
): Promise<Candidate[]> {
  if (!index.vectors || !log.row || log.row.lead !== null) return [];
  await indexConversations(index, log.name.user);
  const found = await index.candidates({
    scopes: [userScope(log.name.user)],
    query,
    budget,
    skipsReranker: true,
    include: ({ group }) => group === -log.key,
  });
  const byRef = new Map(entries.map((entry) => [entry.ref, entry]));
  const matched = new Set(byWords.map(({ passage }) => passage.id));
  const scale = (byWords[0]?.score ?? 1) / (found[0]?.score ?? 1);
  return found.flatMap(({ record: { said, text }, terms, score }) => {
    const entry = byRef.get(said?.ref ?? "");
    if (!entry || matched.has(entry.ref)) return [];
    const whole = entryText(entry.pieces);
    const offset = whole.indexOf(text);
    const heading = headingOfLogged({ log }, entry, index);
    const passage = partOf(heading, offset < 0 ? { text } : { text, offset }, whole.length);
    return { terms, score: score * scale, passage };
  });
}

/** One session's entries. Those to search are the one that is named, or else all that are kept. */
async function searchedIn({ found, ...reached }: Reached & { found?: Shown }) {
  const { entries, pairing } = await readShownLog(reached.log);
  const abandoned = found ? undefined : await reached.log.store.read((db) => abandonedEntries(db, reached.log));
  const isSearched = (seq: number): boolean => (found ? seq === found.seq : !abandoned?.has(seq));
  return { pairing, rows: entries.map((entry) => ({ reached, entry, isSearched: isSearched(entry.seq) })) };
}

async function search(services: Services, log: Log, question: RecallQuestion, count: Tokenizer): Promise<Passage[]> {
  const { logs, index } = services;
  const query = question.query ?? "";
  const parts = [];
  for (const each of question.ref ? await entriesWithRef(logs, log, question.ref) : [{ log }])
    parts.push(await searchedIn(each));
  if (!question.ref) parts.push(...(await inChildren(logs, log, searchedIn)));

  // They are searched as one text, since scores from different texts do not compare.
  const rows = parts.flatMap((part) => part.rows);
  const entries = rows.map(({ entry }) => entry);
  const indexes = rows.flatMap(({ isSearched }, at) => (isSearched ? at : []));
  const pairing = (parts.length === 1 && parts[0]?.pairing) || new Pairing().extend(entries);
  const headingAt = (at: number): Heading => {
    const { reached, entry } = rows[at] as (typeof rows)[number];
    return headingOfLogged(reached, entry, index);
  };
  const fill = fillOf(question.budget, count);
  const { budget } = fill;
  const byWords = candidatesIn({ entries, pairing, indexes, headingAt }, query, budget);
  const own = rows.flatMap(({ reached, entry, isSearched }) => (isSearched && reached.log === log ? entry : []));
  const byMeaning = await candidatesByMeaning(index, log, own, { query, budget, byWords });
  return withEntries(select([...byWords, ...byMeaning], query, fill));
}

export async function recallFrom(
  services: Services,
  log: Log,
  question: RecallQuestion,
  count: Tokenizer,
): Promise<Passage[]> {
  if (!asksForPage(question)) return search(services, log, question, count);
  const all = await entriesWithRef(services.logs, log, question.ref);
  const budget = question.budget && Math.ceil(question.budget / all.length);
  return all.map(({ found, ...reached }) => {
    const heading = { ...headingOfLogged(reached, found, services.index), entry: found.entry };
    return pageOf({ ...heading, text: entryText(found.pieces) }, question.offset ?? 0, budget, count);
  });
}
