// Gathers what a call should carry besides the history. Each source has a cap, so that none starves the task.

import { bounded, describe, messageOf } from "../../../base/errors.ts";
import { withoutSecrets } from "../../../base/text/secrets.ts";
import { assembleParts, type Section } from "../../../core/assemble/assemble.ts";
import { outlineAt } from "../../../core/outline/conversation.ts";
import { defused } from "../../../core/outline/marks.ts";
import { newestTurn } from "../../../core/outline/turns.ts";
import type { Tokenizer } from "../../../core/tokens/counter.ts";
import { documentsInReach } from "../../documents/stored-documents.ts";
import { type GuardedLlm, requireLlm, withOneDeadline } from "../../llm/llm.ts";
import { partsOf } from "../../llm/prompts.ts";
import { type NoteItem, originOf, passagesIn, type Retrieved, type StoredPassage } from "../../log/records.ts";
import { type FactRecord, pinnedFacts, readEndedFacts } from "../../memory/fact.ts";
import { factsRestingOn } from "../../memory/follow-branch.ts";
import { factIdsIn, forgottenInScopes } from "../../memory/forgotten.ts";
import type { Db } from "../../store/tables.ts";
import type { Services } from "../services.ts";
import { createSummariser, SECTION_BRIEF } from "../summary/summarise.ts";
import { itemsSaid, noteItem } from "./note.ts";
import { allScopesOf, type PrepareOptions, type SessionSection, scopesOf } from "./options.ts";
import { retrieve, retrievedItems } from "./retrieve.ts";
import type { ReadCall, Turn, Wanted } from "./steps.ts";

/**
 * Notes are replayed only while the call may still read all that they quote. This says whether any of the passages has been
 * removed or changed since it was retrieved, or is closed to a call with these options.
 */
async function isOutOfReach(
  db: Db,
  passages: StoredPassage[],
  { memory, documents }: PrepareOptions,
): Promise<boolean> {
  const quoted = passages.map((passage) => ({ ...passage, ...originOf(passage.id) }));
  const read = quoted.filter(({ kind }) => kind === "document");
  if (memory === false && read.length < quoted.length) return true;
  const named = scopesOf(memory).map(({ name }) => name);
  if (quoted.some(({ scope }) => scope !== undefined && !named.includes(scope))) return true;
  const shared = quoted.flatMap(({ id, scope }) => (scope === undefined ? [] : id));
  if ((await forgottenInScopes(db, shared)).length > 0) return true;
  const present = await documentsInReach(db, [...new Set(read.map(({ origin }) => origin))], documents);
  // A passage has the time of its document's last change.
  return read.some(({ origin, at }) => !present.some((document) => document.id === origin && document.at === at));
}

/** Of what the system prompt and tools leave of the budget, for the sections that are not pinned. */
const SECTIONS_SHARE = 0.3;

const sectionItem = ({ id, text, maxTokens, pinned }: Section, sent: string): NoteItem =>
  noteItem("section", id, defused(sent), !pinned, `${maxTokens} ${text}`);

async function summaryOf(text: string, wanted: number, count: Tokenizer, model: GuardedLlm): Promise<string> {
  const { chunkTokens, summarise } = createSummariser(model, { brief: SECTION_BRIEF, wanted, count });
  let summary = "";
  for (const part of partsOf(withoutSecrets(text), chunkTokens)) summary = await summarise(summary, part);
  return summary;
}

async function sectionItems({ options, conversation, room, said, warnings, ...turn }: Turn): Promise<NoteItem[]> {
  const { sections = [], signal } = options;
  if (sections.length === 0) return [];
  const [tokens, count] = [Math.floor(room * SECTIONS_SHARE), conversation.meter.text];
  const model = turn.model && withOneDeadline(turn.model, signal);

  async function withinCap(section: SessionSection): Promise<Section> {
    const cap = Math.min(section.maxTokens ?? tokens, tokens);
    if (!section.summarize || count(section.text) <= cap) return section;
    const { key, version } = sectionItem(section, "");
    const earlier = said.get(key);
    if (earlier?.version === version) return { ...section, text: earlier.text };
    try {
      return { ...section, text: await summaryOf(section.text, cap, count, requireLlm(model, "summarize")) };
    } catch (error) {
      const message = `The section ${describe(section.id)} was truncated instead. ${messageOf(error)}`;
      warnings.push({ code: "SUMMARY_FAILED", message });
      return { ...section, maxTokens: Math.max(1, cap) };
    }
  }

  const capped: Section[] = [];
  for (const section of sections) capped.push(await withinCap(section));
  const pinned = capped.reduce(
    (sum, { pinned, text, maxTokens = Number.POSITIVE_INFINITY }) =>
      sum + (pinned ? Math.min(maxTokens, count(text)) + 4 : 0),
    0,
  );
  const { parts, report } = assembleParts(capped, { budget: Math.max(1, tokens + pinned), tokenizer: count });
  const dropped = report.sections.filter(({ fate }) => fate === "dropped").map(({ id }) => describe(id));
  if (dropped.length > 0) {
    const message = `The sections ${dropped.join(", ")} did not fit the ${tokens} tokens that sections get. Make them truncatable, or pin them.`;
    warnings.push({ code: "SECTION_DROPPED", message: bounded(message) });
  }
  const given = new Map(sections.map((section) => [section.id, section]));
  return parts.map(({ section, text }) => sectionItem(given.get(section.id) ?? section, text));
}

/** Memory follows an edit once it is answered, but the edit's own request must not offer what it takes back. */
async function withoutEditedFacts({ store, log, read }: Turn, found: Retrieved | undefined) {
  if (!found || read.placement.edited.length === 0) return found;
  const ids = await store.read((db) => factsRestingOn(db, log, read.placement.edited));
  const isKept = ({ id }: { id: string }): boolean => !ids.has(id);
  return { ...found, profile: found.profile.filter(isKept), passages: found.passages.filter(isKept) };
}

export async function gatherWanted(services: Services, call: ReadCall): Promise<Wanted> {
  const { store, index } = services;
  const { log, read, options, last, base } = call;
  const { conversation, settings } = call.job;
  const { task = "", pins = [], memory } = options;
  const room = Math.max(0, settings.budget - settings.fixedTokens);
  const said = itemsSaid(last?.notes ?? []);
  const turn: Turn = { ...services, ...call, conversation, task: newestTurn(conversation), room, said, warnings: [] };

  const scopes = allScopesOf(log.name.user, memory);
  const hasOffered = [...said.values()].some(({ kind }) => kind === "profile" || kind === "passage");
  const ended: FactRecord[] = [];
  for (const scope of hasOffered ? scopes : [])
    ended.push(...(await store.read((db) => readEndedFacts(db, scope, Date.now()))));
  const quoted = [...new Set([last, base])].flatMap((sent) => sent?.quoted ?? []);
  const quotesRemoved = quoted.length > 0 && (await store.read((db) => isOutOfReach(db, quoted, options)));
  // An answer may be asked for again long after, when a fact that its turn was given is over.
  const given = new Set(passagesIn(last?.retrieved).map(({ id }) => id));
  const isCurrent = !quotesRemoved && !ended.some(({ id }) => given.has(id));
  const retrieved = await withoutEditedFacts(turn, await retrieve(turn, isCurrent ? last?.retrieved : undefined));
  const remembered = await pinnedFacts(store, scopes);
  const cited = read.citing.flatMap((at) => factIdsIn(outlineAt(conversation, at).pieces).map((id) => ({ id })));
  return {
    pins: [...new Set([...pins, ...[...log.state.pins, ...remembered].map(({ text }) => text)])],
    shown: [...remembered, ...(retrieved?.passages.filter(({ scope }) => scope) ?? []), ...cited],
    items: [
      ...(retrieved ? retrievedItems(retrieved, index.timeZone) : []),
      ...(await sectionItems(turn)),
      // Said again in each turn, even if it is the same.
      ...(task.trim() ? [noteItem("task", "", defused(task), false, `${turn.task - conversation.lead} ${task}`)] : []),
    ],
    ended,
    quotesRemoved,
    retrieved,
    warnings: turn.warnings,
  };
}
