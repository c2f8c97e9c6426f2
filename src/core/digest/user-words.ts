// The user's earlier words, each short reply with the question that it answers.
import type { Clip } from "../clips/clip.ts";
import { ranked } from "../clips/excerpt.ts";
import { namesOf } from "../clips/names.ts";
import { readingOf } from "../clips/read.ts";
import { shapeOf, tally } from "../clips/readers/lines.ts";
import { type Choice, choicesIn } from "../clips/selection.ts";
import { CORRECTION } from "../outline/conventions.ts";
import { modelChoiceOf } from "./conclusions.ts";
import type { DigestDraft } from "./draft.ts";
import type { Event, Speech } from "./events.ts";
import { speechClip } from "./lines.ts";
import { SHARES } from "./tuning.ts";

/** Messages that open alike this often come from a template. */
const REPETITIVE = 3;
const SHAPE_LENGTH = 20;
/** A reply this short leans on what was asked. The first figure holds even where nothing looks like a question. */
const SHORT_REPLY = { bare: 30, answer: 100 };
const QUESTION_LENGTH = 320;
/** Two messages are about one thing if they share a word that at most this many messages have. */
const RARE_IN_MESSAGES = 3;
/** No digest has room for more. The first and the last are looked at. */
const MOST_MESSAGES = 1000;
const LEAST_MESSAGE_TOKENS = 60;

export interface UserWords {
  /** Each list is best first. */
  first: Choice[];
  rest: Choice[];
  /** The messages that are too long to be quoted whole, such as pasted documents. Their clips compete with the tools'. */
  long: { speech: Speech; choice: Choice }[];
}

/** The end of what the model said just before a short reply. */
function questionBefore(reply: Speech, before: Event | undefined, draft: DigestDraft): Choice[] {
  const { length } = reply.piece.text.trim();
  if (before?.kind !== "speech" || before.by !== "assistant" || before.sent !== null) return [];
  const asks = /[?？؟]/.test(before.piece.text.slice(-QUESTION_LENGTH));
  if (length > (asks ? SHORT_REPLY.answer : SHORT_REPLY.bare)) return [];
  const sentences = choicesIn(modelChoiceOf(before, draft));
  const most = length > SHORT_REPLY.bare ? QUESTION_LENGTH / 2 : QUESTION_LENGTH;
  const question = sentences.findLastIndex(({ clip }) => /[?？؟]/.test(clip.text));
  let first = asks ? question : sentences.length - 1;
  for (let size = 0; first > 0 && size + (sentences[first - 1]?.clip.text.length ?? 0) <= most; )
    size += sentences[--first]?.clip.text.length ?? 0;
  return sentences.slice(Math.max(0, first), asks ? question + 1 : undefined);
}

const wordsOf = ({ piece }: Speech): Set<string> =>
  new Set(
    piece.text
      .slice(0, 1000)
      .toLowerCase()
      .match(/[\p{L}\p{N}]{4,24}/gu)
      ?.map((word) => word.slice(0, 6)),
  );

/** An instruction is never quoted without the later ones that may have replaced it. */
function tieToLater(messages: readonly { speech: Speech; choices: Choice[] }[]): void {
  const words = messages.map(({ speech }) => wordsOf(speech));
  const counts = tally(words.flatMap((set) => [...set]));
  const later = new Map<string, Choice[]>();
  let correction: Choice[] = [];
  for (const [i, { speech, choices }] of [...messages.entries()].reverse()) {
    const rare = [...(words[i] ?? [])].filter((word) => (counts.get(word) ?? 0) <= RARE_IN_MESSAGES);
    const needs = new Set([...rare.flatMap((word) => later.get(word) ?? []), ...correction]);
    for (const choice of choices) choice.needs = [...(choice.needs ?? []), ...needs];
    for (const word of rare) later.set(word, choices.slice(0, 1));
    if (CORRECTION.test(speech.piece.text.slice(0, 300))) correction = choices.slice(0, 1);
  }
}

export function userWordsOf(draft: DigestDraft, replaced: ReadonlySet<Event>): UserWords {
  const { events, timeline, focus } = draft;
  const most = Math.max(LEAST_MESSAGE_TOKENS, (draft.room * SHARES.userWords) / 2);
  const places = [...events.keys()].filter((i) => {
    const event = events[i] as Event;
    return event.kind === "speech" && event.by === "user" && !replaced.has(event) && !timeline.get(event);
  });
  if (places.length > MOST_MESSAGES) places.splice(MOST_MESSAGES / 2, places.length - MOST_MESSAGES);

  const words: UserWords = { first: [], rest: [], long: [] };
  const messages: { speech: Speech; choices: Choice[] }[] = [];
  const questions: Choice[] = [];
  const saidLater = new Set<string>();
  for (const place of places.toReversed()) {
    const speech = events[place] as Speech;
    const { text, tokens } = speech.piece;
    const question = questionBefore(speech, events[place - 1], draft);
    if (speech.sent !== null) {
      words.first.push(...question);
      continue;
    }
    const key = `${speech.speaker} ${text.length > 2000 ? place : text}`;
    if (saidLater.has(key) && question.length + speech.attachments.length === 0) continue;
    saidLater.add(key);
    const whole: Clip | undefined = text ? { text: text.trim(), salience: 0 } : undefined;
    const isLong = tokens > most && text !== "";
    const choice = timeline.add(speech, () => speechClip(speech, isLong ? readingOf(speech.piece).root : whole, draft));
    let left = most * (text.length / Math.max(1, tokens));
    const fits = ({ clip }: Choice): boolean => {
      left -= clip.text.length;
      return left >= 0;
    };
    const choices = isLong ? ranked(choice, focus).filter(fits) : choicesIn(choice).slice(-1);
    const isBare = text.trim().length <= SHORT_REPLY.bare && namesOf(speech.piece).size === 0;
    for (const each of choices) each.needs = isBare ? question : [];
    for (const each of isBare ? [] : question)
      questions.push({
        ...each,
        taken: false,
        needs: [each, ...choices],
        owner: undefined,
        parts: [],
        clip: { text: "", salience: 0 },
      });
    if (isLong) words.long.push({ speech, choice });
    messages.push({ speech, choices });
  }
  messages.reverse();

  const shapeOfMessage = ({ piece, speaker }: Speech): string =>
    `${speaker} ${shapeOf(piece.text).slice(0, SHAPE_LENGTH)}`;
  const shapes = tally(messages.map(({ speech }) => shapeOfMessage(speech)));
  const isDistinct = ({ speech }: { speech: Speech }): boolean =>
    (shapes.get(shapeOfMessage(speech)) ?? 0) < REPETITIVE;
  const distinct = messages.filter(isDistinct);
  tieToLater(messages);
  // The first messages set the rules, and the last ones say how things stand. Short ones leave room for more.
  const burdens = distinct.map(({ speech, choices }, i) => ({
    choices,
    burden: (Math.min(speech.piece.tokens, most) + 10) * Math.sqrt(1 + Math.min(i, distinct.length - 1 - i + 0.5)),
  }));
  words.first.push(...burdens.sort((a, b) => a.burden - b.burden).flatMap(({ choices }) => choices));
  words.rest = [...questions, ...messages.flatMap((message) => (isDistinct(message) ? [] : message.choices)).reverse()];
  return words;
}
