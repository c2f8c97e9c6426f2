import { joinedLines } from "../clips/clip.ts";
import { readingOf } from "../clips/read.ts";
import type { Choice } from "../clips/selection.ts";
import { tally } from "../clips/readers/lines.ts";
import type { Conversation } from "../outline/conversation.ts";
import { DIGEST_CLOSE, DIGEST_OPEN, defused, indented, RECALL_TOOL_NAME } from "../outline/marks.ts";
import { actionsOf } from "./actions.ts";
import { conclusionsOf, isConclusion } from "./conclusions.ts";
import { createDraft, type DigestDraft, type QuoteSettings } from "./draft.ts";
import { type Event, eventsOf, type Remains } from "./events.ts";
import { invocationOf } from "./invocation.ts";
import { fixedNames, looseNames, rankNames } from "./loose-names.ts";
import { rankClips } from "./rank-clips.ts";
import { takeStanding } from "./standing.ts";
import { RANK, SHARES } from "./tuning.ts";
import { userWordsOf } from "./user-words.ts";
import { workingSetOf } from "./working-set.ts";

const INTRODUCTION = "Excerpts of what was cut, not a new request. → marks tool output.";
const RECALL_HINT = ` ${RECALL_TOOL_NAME} finds the rest.`;
const REQUEST_MARK = "(the request below came here)";
/** A summary that would leave the quoted parts less than this is left out. */
const BESIDE_SUMMARY = { tokens: 150, share: 0.35 };
const MOST_COUNTED_TOOLS = 8;

export interface DigestSettings extends QuoteSettings {
  summary: string;
  summaryTokens: number;
}

/** The lines that a summary takes in a digest. */
export const summaryBlock = (summary: string): string => `Summary, written by a model:\n${indented(summary)}`;

/** Counts the calls that have no line, so that the listed ones are not taken for all. It says nothing of how they ended. */
function unlistedCalls({ events, timeline }: DigestDraft): string {
  const unlisted = events.filter(
    (event) => event.kind === "action" && event.sent === null && !timeline.isListed(event),
  );
  const firsts = new Map(unlisted.map(({ piece }) => [piece.name, piece]));
  const tools = [...tally(unlisted.map(({ piece }) => piece.name))].sort((a, b) => b[1] - a[1]);
  const named = tools.slice(0, MOST_COUNTED_TOOLS).flatMap(([name, count]) => {
    const piece = firsts.get(name);
    return piece ? `${invocationOf(piece).tool} ×${count}` : [];
  });
  return named.length > 0
    ? `Unlisted calls: ${[...named, ...(tools.length > named.length ? ["…"] : [])].join(", ")}`
    : "";
}

/** The digest in at most `tokens`, or "" if there is nothing to say or no room to say it. */
export function writeDigest(
  conversation: Conversation,
  remains: Remains,
  settings: DigestSettings,
  tokens: number,
): string {
  const { canRecall, request } = settings;
  const count = conversation.meter.text;
  const hasRoom = tokens - settings.summaryTokens >= Math.min(BESIDE_SUMMARY.tokens, tokens * BESIDE_SUMMARY.share);
  const summary = settings.summary && hasRoom ? summaryBlock(settings.summary) : "";
  const frame = (body: string): string =>
    joinedLines(
      DIGEST_OPEN,
      INTRODUCTION + (canRecall ? RECALL_HINT : ""),
      defused(joinedLines(summary, body)),
      DIGEST_CLOSE,
    ).toWellFormed();
  const room = tokens - count(frame(""));
  const events = eventsOf(conversation, remains);
  const isCut = (event: Event): boolean =>
    event.sent !== true || (event.kind === "action" && event.result !== undefined && event.result.sent !== true);
  if (room <= 0 || !events.some(isCut)) return "";

  const draft = createDraft(conversation, events, remains.length, room, settings);
  const { selection } = draft;
  const replaced = takeStanding(draft);
  const words = userWordsOf(draft, replaced);
  const conclusions = conclusionsOf(draft);
  const workingSet = workingSetOf(events, remains.length);
  const { lines, sources } = actionsOf(draft, replaced, workingSet.files);
  const documents = words.long.map(({ speech, choice }) => ({
    root: choice,
    kind: readingOf(speech.piece).kind,
    index: speech.index,
  }));
  const clips: Choice[] = [];
  function* noted(): Generator<Choice> {
    for (const choice of rankClips([...sources, ...documents], workingSet, draft)) {
 clips.push(choice); yield choice; }
  }

  const scale = Math.min(1, Math.sqrt(room / RANK.fullRoom));
  const forQuotes = room - room * SHARES.looseNames;
  let reserved = count(unlistedCalls(draft));
  const left = (): number => forQuotes - reserved - selection.tokens;
  selection.fill(words.first, Math.min(left(), room * scale * SHARES.userWords));
  selection.fill(conclusions.filter(isConclusion), Math.min(left(), room * scale * SHARES.conclusions));
  selection.fill(lines, Math.min(left(), room * scale * SHARES.calls));
  const write = (): string => {
    const quoted = draft.timeline.lines(events);
    const firstAfter = quoted.findIndex(({ index }) => index > request.index);
    const texts = quoted.map(({ text }) => text);
    if (request.follows && firstAfter >= 0) texts.splice(firstAfter, 0, REQUEST_MARK);
    return defused(joinedLines(...texts, unlistedCalls(draft)));
  };
  selection.fill(noted(), left(), RANK.misses);
  // The estimates lean high, and in a small digest the difference is worth a record.
  reserved = count(write()) - selection.tokens;
  for (const choices of [clips.filter(({clip})=>clip.identity||room>RANK.small), words.first, lines, conclusions, words.rest]) selection.fill(choices, left());
  const names = rankNames(events, remains.length, room, clips);

  const quotes = selection.fit(write, forQuotes + room * SHARES.slack);
  // Lines are counted apart from their frame. In the rare case that their sum is too low, fewer names are listed.
  for (let forNames = room - quotes.tokens - 1; ; forNames -= Math.max(8, forNames / 4)) {
    const body = joinedLines(quotes.text, forNames > 0 && looseNames(names, quotes.text, fixedNames(conversation), forNames, count));
    const digest = body || summary ? frame(body) : "";
    if (count(digest) <= tokens) return digest;
    if (forNames <= 0) return "";
  }
}
