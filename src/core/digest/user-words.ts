import { ranked } from "../clips/excerpt.ts";
import { namesOf } from "../clips/names.ts";
import { readingOf } from "../clips/read.ts";
import { shapeOf, tally } from "../clips/readers/lines.ts";
import { type Choice, choicesIn } from "../clips/selection.ts";
import { CORRECTION, INSTRUCTION } from "../outline/conventions.ts";
import { fairShare } from "../tokens/counter.ts";
import { modelSentencesOf } from "./conclusions.ts";
import type { DigestDraft } from "./draft.ts";
import type { Event, Speech } from "./events.ts";
import { speechClip } from "./lines.ts";
import { FULL_DIGEST } from "./tuning.ts";

/** Messages that open alike this often come from a template. */
const REPETITIVE = 3;
const SHAPE_LENGTH = 20;
/** A reply this short leans on what was asked. The first figure holds even where nothing looks like a question. */
const SHORT_REPLY = { bare: 30, answer: 200 };
const QUESTION_LENGTH = 320;
/** Two messages are about one thing if they share a word that at most this many messages have. */
const RARE_IN_MESSAGES = 3;
/** No digest has room for more. The first and the last are looked at. */
const MOST_MESSAGES = 1000;
const LEAST_MESSAGE_TOKENS = 60;
const LINE_TOKENS = 10;
const LONGEST_COMPARED = 2000;

/** Such as "wow" or "continue". Unless it answers a question, it tells a reader nothing. */
const LONE_WORD = /^[\p{Script=Latin}\p{Script=Cyrillic}]{1,12}[.!?]*$/u;

const asks = ({ piece }: Speech): boolean => /[?？؟]/.test(piece.text.slice(-QUESTION_LENGTH));

export interface UserWords {
  /** Best first. */
  choices: Choice[];
  /** The messages that are too long to be quoted whole, such as pasted documents. Their clips compete with the tools'. */
  long: { speech: Speech; choice: Choice }[];
}

/** What the model said just before, if the user's words may mean nothing without it. */
export function leansOn(reply: Event, before: Event | undefined): Speech | undefined {
  if (reply.kind !== "speech" || reply.by !== "user" || before?.kind !== "speech" || before.by !== "assistant")
    return undefined;
  return reply.piece.text.trim().length <= (asks(before) ? SHORT_REPLY.answer : SHORT_REPLY.bare) ? before : undefined;
}

/** The end of what the model said just before a short reply. */
function questionBefore(reply: Speech, previous: Event | undefined, draft: DigestDraft): Choice[] {
  const { length } = reply.piece.text.trim();
  const before = leansOn(reply, previous);
  if (before?.sent !== null) return [];
  const sentences = modelSentencesOf(before, draft);
  const most = length > SHORT_REPLY.bare ? QUESTION_LENGTH / 2 : QUESTION_LENGTH;
  const question = sentences.findLastIndex(({ clip }) => /[?？؟]/.test(clip.text));
  let first = asks(before) ? question : sentences.length - 1;
  for (let size = 0; first > 0 && size + (sentences[first - 1]?.clip.text.length ?? 0) <= most; )
    size += sentences[--first]?.clip.text.length ?? 0;
  return sentences.slice(Math.max(0, first), asks(before) ? question + 1 : undefined);
}

const wordsOfPieces = new WeakMap<object, string[]>();

function wordsOf({ piece }: Speech): string[] {
  let words = wordsOfPieces.get(piece);
  if (!words) {
    const found = piece.text
      .slice(0, 1000)
      .toLowerCase()
      .match(/[\p{L}\p{N}]{4,24}/gu);
    words = [...new Set(found?.map((word) => word.slice(0, 6)))];
    wordsOfPieces.set(piece, words);
  }
  return words;
}

/** An instruction is never quoted without the later ones that may have replaced it. */
function tieToLater(messages: readonly Message[]): void {
  const words = messages.map(({ speech }) => wordsOf(speech));
  const counts = tally(words.flat());
  const later = new Map<string, Choice[]>();
  let correction: Choice[] = [];
  for (const [i, { speech, choices }] of [...messages.entries()].reverse()) {
    const rare = (words[i] ?? []).filter((word) => (counts.get(word) ?? 0) <= RARE_IN_MESSAGES);
    const needs = new Set([...rare.flatMap((word) => later.get(word) ?? []), ...correction]);
    for (const choice of choices) choice.needs = [...(choice.needs ?? []), ...needs];
    for (const word of rare) later.set(word, choices.slice(0, 1));
    if (CORRECTION.test(speech.piece.text.slice(0, 300))) correction = choices.slice(0, 1);
  }
}

interface Message {
  speech: Speech;
  /** All of it, or the best clips of a long one. */
  choices: Choice[];
}

/** The messages that are unlike the others, best first, and then those that follow a template, newest first. */
function inOrderOfWorth(
  messages: readonly Message[],
  mostTokens: number,
): { distinct: Choice[]; repetitive: Choice[] } {
  const shapeOfMessage = ({ speech }: Message): string =>
    `${speech.speaker} ${shapeOf(speech.piece.text).slice(0, SHAPE_LENGTH)}`;
  const shapes = tally(messages.map(shapeOfMessage));
  const isDistinct = (message: Message): boolean => (shapes.get(shapeOfMessage(message)) ?? 0) < REPETITIVE;
  const distinct = messages.filter(isDistinct);
  // The first messages set the rules, and the last ones say how things stand. Short ones leave room for more.
  const burdens = distinct.map(({ speech, choices }, i) => {
    const fromAnEnd = Math.min(i, distinct.length - 1 - i + 0.5);
    const weight = INSTRUCTION.test(speech.piece.text.slice(0, LONGEST_COMPARED)) ? 4 : 1;
    return {
      choices,
      burden: ((Math.min(speech.piece.tokens, mostTokens) + LINE_TOKENS) * Math.sqrt(1 + fromAnEnd)) / weight,
    };
  });
  return {
    distinct: burdens.sort((a, b) => a.burden - b.burden).flatMap(({ choices }) => choices),
    repetitive: messages.toReversed().flatMap((message) => (isDistinct(message) ? [] : message.choices)),
  };
}

/** The best clips of a long message, in about `tokens`. */
function bestOf(choice: Choice, { piece }: Speech, tokens: number, draft: DigestDraft): Choice[] {
  let left = (tokens * piece.text.length) / piece.tokens;
  return ranked(choice, draft.focus).filter(({ clip }) => {
    left -= clip.text.length;
    return left >= 0;
  });
}

/** `tokens` is the room that the words are sure to get. Long messages share it alike. */
export function userWordsOf(draft: DigestDraft, replaced: ReadonlySet<Event>, tokens: number): UserWords {
  const { events, timeline } = draft;
  const said: { speech: Speech; before: Event | undefined }[] = [];
  events.forEach((event, place) => {
    if (event.kind === "speech" && event.by === "user" && !replaced.has(event) && !timeline.get(event))
      said.push({ speech: event, before: events[place - 1] });
  });
  if (said.length > MOST_MESSAGES) said.splice(MOST_MESSAGES / 2, said.length - MOST_MESSAGES);
  const sizes = said.flatMap(({ speech }) => (speech.sent === null ? speech.piece.tokens + LINE_TOKENS : []));
  const most = Math.max(LEAST_MESSAGE_TOKENS, tokens / 4, fairShare(sizes, tokens) - LINE_TOKENS);

  const words: UserWords = { choices: [], long: [] };
  const messages: Message[] = [];
  const questions: Choice[] = [];
  const saidLater = new Set<string>();
  for (const { speech, before } of said.toReversed()) {
    const { piece, speaker, attachments, sent, index } = speech;
    const text = piece.text.trim();
    const answers = before?.kind === "speech" && asks(before);
    if (sent === null && !answers && attachments.length === 0 && LONE_WORD.test(text)) continue;
    const question = questionBefore(speech, before, draft);
    if (sent !== null) words.choices.push(...question);
    const key = `${speaker} ${text.length > LONGEST_COMPARED ? index : text}`;
    if (sent !== null || (saidLater.has(key) && question.length + attachments.length === 0)) continue;
    saidLater.add(key);

    const isLong = piece.tokens > most && text !== "";
    const body = isLong ? readingOf(piece).root : text ? { text, salience: 0 } : undefined;
    const choice = timeline.add(speech, () => speechClip(speech, body, draft));
    const choices = isLong ? bestOf(choice, speech, most, draft) : choicesIn(choice).slice(-1);
    if (isLong) words.long.push({ speech, choice });
    messages.push({ speech, choices });
    // A bare reply is never quoted without its question. A fuller one gets it where there is room.
    const isBare = text.length <= SHORT_REPLY.bare && namesOf(piece).size === 0;
    if (isBare) for (const each of choices) each.needs = question;
    else if (draft.room >= FULL_DIGEST / 2) questions.push(...question);
  }
  messages.reverse();
  tieToLater(messages);
  const { distinct, repetitive } = inOrderOfWorth(messages, most);
  words.choices.push(...distinct, ...questions, ...repetitive);
  return words;
}
