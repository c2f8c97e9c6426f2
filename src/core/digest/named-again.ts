// What comes back when a new entry names an id or a file whose clips were cut, or asks about a pasted document.
import { joinedLines } from "../clips/clip.ts";
import { ranked } from "../clips/excerpt.ts";
import { relevanceOf } from "../clips/focus.ts";
import { namesOf } from "../clips/names.ts";
import { readingOf } from "../clips/read.ts";
import { bestFirst, type Choice, choicesIn } from "../clips/selection.ts";
import { type Conversation, mentionsOf } from "../outline/conversation.ts";
import { defused } from "../outline/marks.ts";
import { keyOfName } from "../outline/mentions.ts";
import type { QuoteSettings, Source } from "./calls.ts";
import { createDraft, type DigestDraft } from "./draft.ts";
import { type Action, addEventsAt, type Event, eventsOf, type Remains } from "./events.ts";
import { baseName } from "./invocation.ts";
import { speechClip } from "./lines.ts";
import { saysUnchanged } from "./outcome.ts";
import { currentClips } from "./score-clips.ts";
import { RETURNS } from "./tuning.ts";

/** Something that was named again or called unchanged, with the events that may hold its clips. A document has no name. */
export interface Named {
  kind: "id" | "path" | "unchanged" | "document";
  name: string;
  events: Event[];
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

/** A call is not about each name in a long text that it carries, such as a report or a prompt. */
const isAbout = (event: Event, name: string): boolean =>
  event.kind === "speech" ||
  event.invocation.command !== undefined ||
  !event.invocation.payloads.some(({ text }) => text.includes(name) && /\p{L} \p{L}+ \p{L}/u.test(text));

/** The newest first. The model reads a file when it needs one, so only the user's paths count. */
function namesIn(news: readonly Event[]): Map<string, Named["kind"]> {
  const names = new Map<string, Named["kind"]>();
  for (const event of news.toReversed()) {
    const { file, command } = event.kind === "action" ? event.invocation : {};
    if (file && event.kind === "action" && saysUnchanged(event)) names.set(file, "unchanged");
    if (file) continue;
    const byUser = event.kind === "speech" && event.by === "user";
    for (const [name, kind] of namesOf(event.piece)) {
      const isWanted =
        kind === "path" ? byUser : command ? kind === "id" && /\d{3}/.test(name) : kind === "id" || kind === "capitals";
      if (isWanted && isAbout(event, name) && names.size < RETURNS.names)
        names.set(name, kind === "path" ? "path" : "id");
    }
  }
  return names;
}

/** Whether a result has the id as a field's value or a row's cell, and not only as an item of a list or a word of a sentence. */
const holdsRecord = (text: string, id: string): boolean =>
  [`:"${id}"`, `: "${id}"`, `|${id}|`].some((field) => text.includes(field));

/** The actions that have to do with an id, or none if its latest state is in view. */
function actionsWithId(id: string, actions: readonly Action[]): Action[] {
  const holders = actions.flatMap((action): Action | Action[] => {
    const { piece, result } = action;
    if (!piece.text.includes(id) && !result?.piece.text.includes(id)) return [];
    // A result that was shortened and lost the id counts as cut.
    const lostIt = typeof result?.sent === "string" && result.piece.text.includes(id) && !result.sent.includes(id);
    return lostIt ? { ...action, sent: null } : action;
  });
  const isInView = ({ sent, piece, result }: Action): boolean =>
    sent !== null && piece.text.includes(id) && holdsRecord(result?.piece.text ?? "", id);
  return holders.some(isInView) ? [] : holders;
}

/** What the entries from `arrival` on name again. It reads no result, so it is quick enough for every past call. */
export function namedAgain(conversation: Conversation, remains: Remains, arrival: number): Named[] {
  const news = eventsOf(conversation, { ...remains, start: Math.max(remains.start, arrival) });
  const named = [...namesIn(news)].map(([name, kind]): Named => {
    const calls = mentionsOf(conversation).callsWith(keyOfName(name, kind !== "id"), remains.length, MOST_CALLS);
    const actions = eventsAt(conversation, remains, calls).filter((event) => event.kind === "action");
    if (kind === "id") return { kind, name, events: actionsWithId(name, actions) };
    const ofFile = actions.filter(({ invocation }) => invocation.fileName === baseName(name));
    return { kind, name, events: ofFile };
  });
  const document = news.some((event) => event.kind === "speech" && event.by === "user")
    ? conversation.marked.documents.findLast((index) => index < arrival)
    : undefined;
  if (document !== undefined) {
    const events = eventsAt(conversation, remains, [document]).filter(({ sent }) => sent !== true);
    named.push({ kind: "document", name: "", events });
  }
  return named.filter(({ kind, events }) => events.some(({ sent }) => sent === null || kind === "document"));
}

/** Each tool's newest record with this id, else the result of a call about it, else the newest clip that has it. */
function clipsOfId({ name, events }: Named, sources: readonly Source[], draft: DigestDraft): Choice[] {
  const current = currentClips(sources);
  const records = current.flatMap((choices) => choices.find(({ clip }) => clip.identity?.values.includes(name)) ?? []);
  const whole = (record: Choice): Choice[] =>
    choicesIn(record.owner?.clip.identity === record.clip.identity ? (record.owner ?? record) : record);
  if (records.length > 0) return records.flatMap(whole);
  const asked = sources.find(
    ({ action }) => action && namesOf(action.piece).has(name) && isAbout(action, name),
  )?.action;
  const line = asked && draft.calls.lineOf(asked);
  if (line) return ranked(line, draft.focus).filter(({ owner }) => owner || line.parts.length === 0);
  return events.some(({ sent }) => sent !== null)
    ? []
    : current
        .flat()
        .filter(({ clip }) => clip.text.includes(name))
        .slice(0, 1);
}

/** The lines of a file as they stand now. What is called unchanged brings its call's line even if none of them fits. */
function clipsOfFile({ name, kind }: Named, draft: DigestDraft): Choice[] {
  const isOfFile = ({ invocation, sent }: Action): boolean => sent === null && invocation.fileName === baseName(name);
  const sources = draft.calls.all
    .filter(isOfFile)
    .reverse()
    .flatMap((action) => draft.calls.sourcesOf(action));
  const lines = kind === "unchanged" ? sources.slice(0, 1).flatMap(({ root }) => root.owner ?? []) : [];
  return [...lines, ...sources.flatMap(({ root }) => ranked(root, draft.focus))];
}

/** The sentences of a pasted document that hold rare words of the user's question. */
function answersIn({ events }: Named, draft: DigestDraft): Choice[] {
  const answers = draft.events.flatMap((speech) => {
    if (speech.kind !== "speech" || speech.index !== events[0]?.index || speech.sent === true || !speech.piece.text)
      return [];
    const choices = choicesIn(
      draft.timeline.add(speech, () => speechClip(speech, readingOf(speech.piece).root, draft)),
    );
    const relevance = relevanceOf(choices, draft.focus);
    for (const [i, choice] of choices.entries()) choice.score = relevance[i] ?? 0;
    const sent = typeof speech.sent === "string" ? speech.sent : "";
    return choices.filter(({ score, clip }) => score >= LEAST_RELEVANCE && !sent.includes(clip.text.trim()));
  });
  return bestFirst(answers).slice(0, MOST_SENTENCES);
}

/** The clips of what was named, in at most `tokens`, apart from those that the text `shown` holds already. */
export function quoteNamed(
  conversation: Conversation,
  named: readonly Named[],
  settings: QuoteSettings,
  { remains, tokens, shown }: { remains: Remains; tokens: number; shown: string },
): string {
  // A result that was shortened and lost what is named counts as cut.
  const placeOf = ({ index, position, kind }: Event): string => `${index} ${position} ${kind}`;
  const cut = new Map(
    named.flatMap(({ events }) => events.filter(({ sent }) => sent === null)).map((event) => [placeOf(event), event]),
  );
  const first = named
    .flatMap(({ events }) => events)
    .reduce((least, { index }) => Math.min(least, index), remains.length);
  const events = eventsOf(conversation, { ...remains, start: first }).map((event) => cut.get(placeOf(event)) ?? event);
  const draft = createDraft(conversation, events, remains.length, tokens, settings, true);
  const lists = named.map((each) => {
    if (each.kind === "document") return answersIn(each, draft);
    if (each.kind !== "id") return clipsOfFile(each, draft);
    const actions = each.events
      .flatMap((event) => cut.get(placeOf(event)) ?? [])
      .filter((event) => event.kind === "action");
    return clipsOfId(
      each,
      actions.reverse().flatMap((action) => draft.calls.sourcesOf(action)),
      draft,
    );
  });
  const news = lists.map((choices) => choices.filter(({ clip }) => !shown.includes(defused(clip.text.trim()))));
  // Each name gets its first clip before any gets a second, and of the rest only records are worth the tokens.
  const others = news.flatMap((choices, i) =>
    choices.filter(({ clip }) => clip.identity || !lists[i]?.[0]?.clip.identity),
  );
  draft.selection.fill(
    [...lists.flatMap(([first], i) => (first && first === news[i]?.[0] ? first : [])), ...others],
    tokens,
  );
  const write = (): string =>
    defused(
      joinedLines(...draft.timeline.lines(events, draft.selection, remains.length).map(({ text }) => text)),
    ).toWellFormed();
  return draft.selection.fit(write, tokens).text;
}
