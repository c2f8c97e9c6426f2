// With a current intent, a message stays with it unless it clearly turns to something else.
import { MOST_LEANING_WORDS, type Reply } from "../core/search/replies.ts";
import { type Decision, decide, type Reading, type Settings } from "./decide.ts";

/** The confidence beyond the threshold that another intent needs to take a message away from the current one. */
const TO_LEAVE = {
  /** "Yes, please" shares words with some intent's examples only by chance. */
  smallTalk: 0.45,
  /** "It's order 4471" has a word of another intent, while "cancel it" is one. */
  leaning: 0.28,
};
/** Of the threshold. A new question needs less to stay with the current intent than to be matched afresh. */
const TO_STAY = 0.5;
const VALUE = /[\d@]/;

function confidenceToLeave({ telling, agrees, closes, pointsBack, asks }: Reply): number | undefined {
  if (telling.length === 0) return TO_LEAVE.smallTalk;
  const givesValue = !asks && telling.some((word) => VALUE.test(word));
  if (telling.length <= MOST_LEANING_WORDS && (agrees || closes || pointsBack || givesValue)) return TO_LEAVE.leaning;
  // A statement adds to the matter at hand unless it fits another, while a question or a request stands alone.
  return asks ? undefined : 0;
}

export function decideAfter(current: string, reply: Reply, reading: Reading, settings: Settings): Decision {
  const alone = decide(reading, settings);
  const { route, reason } = alone;
  if (reason === "forbidden" || reason === "two-requests" || reading.forbidden?.includes(current)) return alone;
  if (route.kind === "match" && route.intent === current) return alone;

  const [top] = reading.ranking;
  const confidence = reading.ranking.find(({ intent }) => intent === current)?.confidence ?? 0;
  const isTied = route.kind === "ambiguous" && route.candidates.some(({ intent }) => intent === current);
  const isNearest = top?.intent === current && confidence >= TO_STAY * settings.threshold;
  const toLeave = confidenceToLeave(reply);
  const isHeld =
    toLeave !== undefined && (route.kind === "none" || (top?.confidence ?? 0) < settings.threshold + toLeave);
  if (!(isTied || isNearest || isHeld)) return alone;
  return { route: { kind: "match", intent: current, confidence }, reason: "follow-up" };
}
