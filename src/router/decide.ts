import type { Classifier } from "./classifier.ts";
import type { Candidate, RouteDecision } from "./types.ts";

/** What the model makes of a text, before the threshold and the margin have their say. */
export interface Reading {
  ranking: Candidate[];
  /** Present when the text asks for two things. */
  requests: Candidate[] | undefined;
}

export interface Settings {
  threshold: number;
  margin: number;
}

const DEFAULT_MARGIN = 0.05;

/** With more examples, more of any text is familiar, so stray texts score higher and the threshold must follow. */
export function defaultSettings({ examples, meaning }: Classifier): Settings {
  const threshold = meaning ? 0.07 + 0.075 * Math.log10(examples) : 0.06 + 0.06 * Math.log10(examples);
  return { threshold: Math.round(100 * threshold) / 100, margin: DEFAULT_MARGIN };
}

export function decide(
  { ranking, requests }: Reading,
  { threshold, margin }: Settings,
): Pick<RouteDecision, "route" | "reason"> {
  const isConfident = ({ confidence }: Candidate): boolean => confidence > 0 && confidence >= threshold;
  if (requests?.some(isConfident))
    return { route: { kind: "ambiguous", candidates: requests }, reason: "two-requests" };
  const [top] = ranking;
  if (requests || !top || !isConfident(top)) return { route: { kind: "none" }, reason: "low-confidence" };
  const candidates = ranking.filter(({ confidence }) => top.confidence - confidence < margin);
  if (candidates.length > 1) return { route: { kind: "ambiguous", candidates }, reason: "near-tie" };
  return { route: { kind: "match", ...top }, reason: "confident" };
}
