// What comes back when a new entry names an id or a file whose clips were cut, or asks about a pasted document.
import { joinedLines } from "../clips/clip.ts";
import { ranked } from "../clips/excerpt.ts";
import { relevanceOf } from "../clips/focus.ts";
import { namesOf } from "../clips/names.ts";
import { readingOf } from "../clips/read.ts";
import { bestFirst, type Choice, choicesIn } from "../clips/selection.ts";
import { type Conversation, mentionsOf, outlineAt } from "../outline/conversation.ts";
import { defused } from "../outline/marks.ts";
import { keyOfName } from "../outline/mentions.ts";
import { actionsOf } from "./actions.ts";
import { createDraft, type DigestDraft, type QuoteSettings } from "./draft.ts";
import { type Action, addEventsAt, type Event, type Remains } from "./events.ts";
import { invocationOf } from "./invocation.ts";
import { speechClip } from "./lines.ts";
import { RETURNS } from "./tuning.ts";
import { baseName } from "./working-set.ts";

/** A text that comes back. It is not sent after all if the digest holds each of its `clips`. */
export interface Quote {
  /** What was named. It comes back once between two cuts. */
  name: string;
  text: string;
  clips: string[];
}

/** How many of the calls that have to do with a name are looked at. */
const MOST_CALLS = 6;
/** A word of the question that only a few sentences hold. */
const LEAST_RELEVANCE = 0.4;
const MOST_SENTENCES = 6;

function eventsAt(conversation: Conversation, remains: Remains, indexes: readonly number[]): Event[] {
  const events: Event[] = [];
  for (const index of indexes) if (index >= remains.start) addEventsAt(events, conversation, remains, index);
  return events;
}

/** The record with this id and what belongs to it, else the result of a call about it, else the newest clip that has it. */
function clipsOfId(id: string, draft: DigestDraft): Choice[] {
  const { sources, lines } = actionsOf(draft, new Set(), new Map());
  const lists = sources.map(({ root }) => choicesIn(root));
  const record = lists.flat().find(({ clip }) => clip.identity?.value === id);
  if (record) return choicesIn(record);
  const asked = draft.events.findLast((event) => event.sent === null && namesOf(event.piece).has(id));
  const line = asked && draft.timeline.get(asked);
  if (line && lines.includes(line)) return [line, ...ranked(line, draft.focus)];
  if (draft.events.some((event) => event.sent !== null)) return [];
  return lists.flatMap((choices) => choices.find(({ clip }) => clip.text.includes(id)) ?? []).slice(0, 1);
}

function clipsOfFile(draft: DigestDraft): Choice[] {
  return actionsOf(draft, new Set(), new Map()).sources.flatMap(({ root }) => ranked(root, draft.focus));
}

/** The actions that have to do with a name. One whose shortened result lacks the name counts as cut. */
function actionsWith(name: string, isPath: boolean, events: readonly Event[]): Action[] {
  return events.flatMap((event) => {
    if (event.kind !== "action") return [];
    const { piece, result } = event;
    if (isPath) return baseName(invocationOf(piece).file ?? "") === baseName(name) ? event : [];
    if (!piece.text.includes(name) && !result?.piece.text.includes(name)) return [];
    return typeof result?.sent === "string" && !result.sent.includes(name) ? { ...event, sent: null } : event;
  });
}

function quoteOf(name: string, choices: readonly Choice[], draft: DigestDraft): Quote[] {
  const { selection, timeline, events, room } = draft;
  selection.fill(choices, room);
  const write = (): string => defused(joinedLines(...timeline.lines(events).map(({ text }) => text))).toWellFormed();
  const { text } = selection.fit(write, room);
  // A call's line is worded by what stands under it, so only the clips show whether the digest has the same.
  const taken = choices.filter(({ taken, owner, parts }) => taken && (owner || !parts.some((part) => part.taken)));
  return text ? [{ name, text, clips: taken.map(({ clip }) => clip.text.trim()) }] : [];
}

/** The sentences of the latest pasted document that hold rare words of the user's question. */
function answersIn(draft: DigestDraft): Choice[] {
  const answers = draft.events.flatMap((speech) => {
    if (speech.kind !== "speech" || speech.sent === true || !speech.piece.text) return [];
    const choices = choicesIn(
      draft.timeline.add(speech, () => speechClip(speech, readingOf(speech.piece).root, draft)),
    );
    const relevance = relevanceOf(choices, draft.focus);
    for (const [i, choice] of choices.entries()) choice.score = relevance[i] ?? 0;
    return choices.filter(
      ({ score, clip }) => score >= LEAST_RELEVANCE && !speech.sent?.toString().includes(clip.text.trim()),
    );
  });
  return bestFirst(answers).slice(0, MOST_SENTENCES);
}

/** What the entries from `arrival` on name again, in at most `tokens`. `returned` tells what has come back already. */
export function namedAgain(
  conversation: Conversation,
  remains: Remains,
  settings: QuoteSettings,
  { arrival, tokens, hasReturned }: { arrival: number; tokens: number; hasReturned(name: string): boolean },
): Quote[] {
  const arrived = Array.from({ length: remains.length - arrival }, (_, i) => arrival + i);
  const names = new Map<string, boolean>();
  const news = eventsAt(conversation, remains, arrived);
  for (const event of news.toReversed()) {
    const byUser = event.kind === "speech" && event.by === "user";
    // The model reads a file when it needs one, and a call's result is newer than anything that could come back.
    const answer = event.kind === "action" ? (event.result?.piece.text ?? "") : "";
    if (event.kind === "action" && invocationOf(event.piece).effect) continue;
    for (const [name, kind] of namesOf(event.piece)) {
      const isWanted = kind === "path" ? byUser : kind === "id" || (kind === "capitals" && byUser);
      if (isWanted && names.size < RETURNS.names && !answer.includes(name)) names.set(name, kind === "path");
    }
  }

  const quotes: Quote[] = [];
  let left = tokens;
  const add = (name: string, events: Event[], choose: (draft: DigestDraft) => Choice[]): void => {
    if (left < RETURNS.leastQuote || events.every(({ sent }) => sent === true) || hasReturned(name)) return;
    const draft = createDraft(conversation, events, remains.length, left, settings);
    for (const quote of quoteOf(name, choose(draft), draft)) {
      if (quote.clips.every((clip) => quotes.some(({ text }) => text.includes(clip)))) continue;
      quotes.push(quote);
      left -= conversation.meter.text(`${quote.text}\n`);
    }
  };
  for (const [name, isPath] of names) {
    const calls = mentionsOf(conversation).callsWith(keyOfName(name, isPath), remains.length, MOST_CALLS);
    const actions = actionsWith(name, isPath, eventsAt(conversation, remains, calls));
    // What is still in view is the newer state.
    const isShown = ({ sent, result }: Action): boolean =>
      sent !== null && result !== undefined && (isPath || holdsRecord(result.piece.text, name));
    if (!actions.some(isShown)) add(name, actions, (draft) => (isPath ? clipsOfFile(draft) : clipsOfId(name, draft)));
  }
  if (settings.request.index >= arrival && outlineAt(conversation, settings.request.index).role === "user") {
    const document = mentionsOf(conversation).documents.findLast((index) => index < arrival);
    if (document !== undefined)
      add(`question ${arrival - conversation.lead}`, eventsAt(conversation, remains, [document]), answersIn);
  }
  return quotes;
}

/** Whether a result has the id as a field's value, and not only as an item of a list or a word in a sentence. */
const holdsRecord = (text: string, id: string): boolean => text.includes(`:"${id}"`) || text.includes(`: "${id}"`);
