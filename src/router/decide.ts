import type { Classifier } from "./classifier.ts";
import type { Candidate, RouteDecision } from "./types.ts";

/** What the model makes of a text, before the threshold and the margin have their say. */
export interface Reading {
  ranking: Candidate[];
  /** Present when the text asks for two things. */
  requests: Candidate[] | undefined;
  /** The intents that the text forbids. They are not in the ranking. */
  forbidden?: string[];
}

export type Decision = Pick<RouteDecision, "route" | "reason">;

export interface Settings {
  threshold: number;
  margin: number;
}

/** For each way of scoring, whose scales differ. */
const DEFAULTS = {
  wording: { least: 0.06, rise: 0.06, margin: 0.05 },
  averaging: { least: 0.07, rise: 0.075, margin: 0.05 },
  blending: { least: 0.03, rise: 0.08, margin: 0.03 },
};

/** With more examples, more of any text is familiar, so stray texts score higher and the threshold must follow. */
export function defaultsFor(scoring: keyof typeof DEFAULTS, examples: number): Settings {
  const { least, rise, margin } = DEFAULTS[scoring];
  return { threshold: Math.round(100 * (least + rise * Math.log10(examples))) / 100, margin };
}

export function defaultSettings({ examples, meaning }: Classifier): Settings {
  if (!meaning) return defaultsFor("wording", examples);
  return defaultsFor(meaning.neighbours.blends ? "blending" : "averaging", examples);
}

export function decide({ ranking, requests, forbidden }: Reading, { threshold, margin }: Settings): Decision {
  const isConfident = ({ confidence }: Candidate): boolean => confidence > 0 && confidence >= threshold;
  if (requests?.some(isConfident))
    return { route: { kind: "ambiguous", candidates: requests }, reason: "two-requests" };
  const [top] = ranking;
  if (requests || !top || !isConfident(top))
    return { route: { kind: "none" }, reason: forbidden?.length ? "forbidden" : "low-confidence" };
  const candidates = ranking.filter(({ confidence }) => top.confidence - confidence < margin);
  if (candidates.length > 1) return { route: { kind: "ambiguous", candidates }, reason: "near-tie" };
  return { route: { kind: "match", ...top }, reason: "confident" };
}
