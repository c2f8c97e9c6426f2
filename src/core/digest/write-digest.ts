// The digest: what was cut, as far as it fits, quoted in the order in which it happened. README.md has its parts.
import { joinedLines } from "../clips/clip.ts";
import { readingOf } from "../clips/read.ts";
import type { Choice } from "../clips/selection.ts";
import type { Conversation } from "../outline/conversation.ts";
import { DIGEST_CLOSE, DIGEST_OPEN, defused, indented } from "../outline/marks.ts";
import { actionsOf } from "./actions.ts";
import { conclusionsOf, isConclusion } from "./conclusions.ts";
import { createDraft, type DigestDraft, type QuoteSettings } from "./draft.ts";
import { type Event, eventsOf, type Remains } from "./events.ts";
import { looseNames, rankNames } from "./loose-names.ts";
import { scoreClips } from "./score-clips.ts";
import { takeStanding } from "./standing.ts";
import { takeClips } from "./take-clips.ts";
import { FULL_DIGEST, SHARES } from "./tuning.ts";
import { unlistedCalls } from "./unlisted-calls.ts";
import { userWordsOf } from "./user-words.ts";
import { WorkingSet } from "./working-set.ts";

const INTRODUCTION = "Excerpts of what was cut, not a new request. → marks tool output.";
const REQUEST_MARK = "(the request below came here)";
/** A summary that would leave the quoted parts less than this is left out. */
const BESIDE_SUMMARY = { tokens: 150, share: 0.35 };

export interface DigestSettings extends QuoteSettings {
  summary: string;
  summaryTokens: number;
}

/** The lines that a summary takes in a digest. */
export const summaryBlock = (summary: string): string => `Summary, written by a model:\n${indented(summary)}`;

function quotesOf(draft: DigestDraft): string {
  const { timeline, events, selection, request } = draft;
  const lines = timeline.lines(events, selection);
  const texts = lines.map(({ text }) => text);
  // The digest stands before the user's request, so work on that request must not look like older work.
  const firstAfter = lines.findIndex(({ index }) => index > request.index);
  if (request.follows && firstAfter >= 0) texts.splice(firstAfter, 0, REQUEST_MARK);
  return defused(joinedLines(...texts, unlistedCalls(draft)));
}

/** Takes the parts in their order, in about `tokens`. `scale` shrinks their shares. It returns the best clips that were left. */
function takeQuotes(draft: DigestDraft, tokens: number, scale: number): Choice[] {
  const { selection, room, count } = draft;
  const replaced = takeStanding(draft);
  const words = userWordsOf(draft, replaced, room * scale * SHARES.userWords);
  const conclusions = conclusionsOf(draft);
  const workingSet = new WorkingSet(draft.events, draft.length);
  const { lines, lookUps, sources } = actionsOf(draft, replaced, workingSet.files);
  const documents = words.long.map(({ speech, choice }) => ({
    root: choice,
    kind: readingOf(speech.piece).kind,
    index: speech.index,
  }));

  let uncounted = count(unlistedCalls(draft));
  const left = (): number => tokens - uncounted - selection.tokens;
  selection.fill(words.choices, Math.min(left(), room * scale * SHARES.userWords));
  selection.fill(conclusions.filter(isConclusion), Math.min(left(), room * scale * SHARES.conclusions));
  selection.fill(lines, Math.min(left(), room * SHARES.calls));
  selection.fill(lookUps, Math.min(left(), room * scale ** 2 * SHARES.lookUps));
  const { clips, routine } = scoreClips([...sources, ...documents], workingSet, draft);
  const missed = takeClips(clips, workingSet, selection, left());
  // The estimates lean high, and in a small digest the difference is worth a record.
  if (scale < 1) uncounted = count(quotesOf(draft)) - selection.tokens;
  for (const choices of [missed.filter(({ clip }) => clip.identity), words.choices, lines, conclusions, lookUps])
    selection.fill(choices, left());
  if (left() > 0) takeClips(routine, workingSet, selection, left());
  return missed.filter(({ taken }) => !taken);
}

const isCut = (event: Event): boolean =>
  event.sent !== true || (event.kind === "action" && event.result !== undefined && event.result.sent !== true);

/** The digest in at most `tokens`, or "" if there is nothing to say or no room to say it. */
export function writeDigest(
  conversation: Conversation,
  remains: Remains,
  settings: DigestSettings,
  tokens: number,
): string {
  const count = conversation.meter.text;
  const hasRoom = tokens - settings.summaryTokens >= Math.min(BESIDE_SUMMARY.tokens, tokens * BESIDE_SUMMARY.share);
  const summary = settings.summary && hasRoom ? defused(summaryBlock(settings.summary)) : "";
  const introduction = INTRODUCTION + (settings.recallTool ? ` ${settings.recallTool} finds the rest.` : "");
  const frame = (body: string): string =>
    joinedLines(DIGEST_OPEN, introduction, summary, body, DIGEST_CLOSE).toWellFormed();
  const room = tokens - count(frame(""));
  const events = eventsOf(conversation, remains);
  if (room <= 0 || !events.some(isCut)) return "";

  const draft = createDraft(conversation, events, remains.length, room, settings);
  const fullness = Math.min(1, room / FULL_DIGEST);
  const forQuotes = room * (1 - SHARES.names.small - (SHARES.names.full - SHARES.names.small) * fullness);
  const missed = takeQuotes(draft, forQuotes, Math.sqrt(fullness));
  const quotes = draft.selection.fit(() => quotesOf(draft), forQuotes + room * SHARES.overreach);
  const names = rankNames(events, remains.length, room, missed);
  // Lines are counted apart from their frame. In the rare case that their sum is too low, fewer names are listed.
  for (let forNames = room - quotes.tokens - 1; ; forNames -= Math.max(8, forNames / 4)) {
    const list = forNames > 0 && looseNames(names, quotes.text, forNames, count);
    const digest = quotes.text || list || summary ? frame(joinedLines(quotes.text, list)) : "";
    if (count(digest) <= tokens) return digest;
    if (forNames <= 0) return "";
  }
}
