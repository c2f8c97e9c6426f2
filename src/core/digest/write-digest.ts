import { DIGEST_CLOSE, DIGEST_OPEN, defused, indented, RECALL_TOOL_NAME } from "../outline/marks.ts";
import type { Tokenizer } from "../tokens/counter.ts";
import { DigestPart } from "./digest-part.ts";
import type { Gathered } from "./gather.ts";
import { trailOf } from "./trail.ts";
import { rankValues, sourceLabels, ValueIndex } from "./values.ts";
import { earlierWords } from "./words.ts";

/** Words and the trail each have a share of a digest, and a smaller share of a large one, where values need the room. */
const WORDS = { share: 0.3, largeShare: 0.16, largeLeast: 500 };
const TRAIL = { share: 0.15, largeShare: 0.06, largeLeast: 250 };
const partOf = (room: number, { share, largeShare, largeLeast }: typeof WORDS): number =>
  Math.min(room * share, Math.max(largeLeast, room * largeShare));
/** The trail may take more to name each kind of action once. */
const OUTLINE_SHARE = 0.25;

const INTRODUCTION = "A record of what was cut here, not a new request.";
const RECALL_HINT = ` ${RECALL_TOOL_NAME} finds the rest.`;

/** A summary that would leave the verbatim parts less than this is left out. */
const BESIDE_SUMMARY = { tokens: 150, share: 0.35 };

/** The lines that a summary takes in a digest. */
export const summaryBlock = (summary: string): string => `Summary, written by a model:\n${indented(summary)}`;

interface DigestSettings {
  canRecall: boolean;
  summary: string;
  summaryTokens: number;
  count: Tokenizer;
}

/** The digest in at most `tokens`, or "" if there is nothing to say or no room to say it. */
export function writeDigest(gathered: Gathered, settings: DigestSettings, tokens: number): string {
  const { canRecall, count } = settings;
  const fits = tokens - settings.summaryTokens >= Math.min(BESIDE_SUMMARY.tokens, tokens * BESIDE_SUMMARY.share);
  const summary = settings.summary && fits ? [summaryBlock(settings.summary)] : [];
  const frame = (lines: string[]): string =>
    [DIGEST_OPEN, INTRODUCTION + (canRecall ? RECALL_HINT : ""), ...[...summary, ...lines].map(defused), DIGEST_CLOSE]
      .join("\n")
      .toWellFormed();
  let room = tokens - count(frame([]));
  if (room <= 0 || gathered.hidden.length === 0) return "";

  const said = earlierWords(gathered, partOf(room, WORDS), count);
  const done = trailOf(gathered, partOf(room, TRAIL), canRecall);
  const ranked = rankValues(gathered, room);
  const labelOf = sourceLabels(gathered, room, canRecall);

  // Lines are counted one by one. In the rare case that their sum is too low, try again with less.
  while (room > 0) {
    const words = new DigestPart("Earlier user-role messages:", count);
    const trail = new DigestPart("Already done:", count);
    const values = new ValueIndex(count, labelOf);
    let left = room - words.fill(said.distinct, partOf(room, WORDS));
    const outlined = trail.fill(done.outline, room * OUTLINE_SHARE);
    left -= outlined;
    // Without its count, one use of a tool would read as the only one.
    if (trail.holds(done.outline)) left -= trail.fill(done.details, partOf(room, TRAIL) - outlined);
    left -= values.fill(ranked, left, [...words.lines(), ...trail.lines()].join("\n"));
    // What the values did not need goes back to the others.
    left -= words.fill(said.distinct, left);
    left -= trail.fill(done.outline, left);
    if (trail.holds(done.outline)) left -= trail.fill(done.details, left);
    words.fill(said.repetitive, left);

    const lines = [...words.lines(), ...trail.lines(), ...values.lines()];
    if (lines.length + summary.length === 0) break;
    const digest = frame(lines);
    const excess = count(digest) - tokens;
    if (excess <= 0) return digest;
    room -= Math.max(excess, room / 50);
  }
  return "";
}
