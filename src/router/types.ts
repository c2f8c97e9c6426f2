import type { Progress } from "../base/progress.ts";
import type { Embedder } from "../core/search/embedder.ts";

export interface Candidate {
  intent: string;
  /** How well the text fits the intent, from 0 to 1. It is not a probability. */
  confidence: number;
}

/** `ambiguous` has two or more candidates: the likeliest first, or for two requests, in the order of the text. */
export type Route = ({ kind: "match" } & Candidate) | { kind: "ambiguous"; candidates: Candidate[] } | { kind: "none" };

/** What `route` returned, and why. */
export interface RouteDecision {
  text: string;
  route: Route;
  /** The union is open. */
  reason: "confident" | "low-confidence" | "near-tie" | "two-requests" | "forbidden" | "follow-up" | (string & {});
  /** The best few intents, whatever the route. What the text forbids is left out. */
  ranking: Candidate[];
  threshold: number;
  margin: number;
}

export interface LoadRouterOptions {
  /** Matches by meaning as well as by wording. A saved router needs the one that it learnt with. */
  embedder?: Embedder | undefined;
  /** Below this confidence the route is `none`. Default: the saved value, or one that suits the number of examples. */
  threshold?: number | undefined;
  /** With a smaller lead over the next intent the route is `ambiguous`. Default: as for `threshold`. */
  margin?: number | undefined;
  /** Called with each decision of `route`, for logging. */
  onDecision?: ((decision: RouteDecision) => void) | undefined;
  /** Called as learning and calibration go on. */
  onProgress?: ((progress: Progress) => void) | undefined;
}

export interface RouterOptions extends LoadRouterOptions {
  /** Examples of each intent, by its name. Give three or more of each. */
  intents: Readonly<Record<string, readonly string[]>>;
}

export interface RouteOptions {
  /** The intent that the conversation is in. A follow-up stays with it, and a change of subject does not. */
  current?: string | null | undefined;
}

export interface LabelledExample {
  text: string;
  /** `null` for text that is out of scope. */
  intent: string | null;
}

export interface CalibrateOptions {
  /** The largest share of the examples that may be matched wrongly. Default: no bound. */
  falseRouteRate?: number | undefined;
}

/** The settings that were chosen, and their rates on the examples, from 0 to 1. */
export interface Calibration {
  threshold: number;
  margin: number;
  /** The share of in-scope examples that were matched to their intent. */
  routed: number;
  /** The share of out-of-scope examples that were not matched, or `null` if there were none. */
  refused: number | null;
  /** The share of all examples that were matched to an intent that is not theirs. */
  falseRoutes: number;
}

/** Plain JSON data. Its other fields are private. */
export interface SavedRouter {
  format: "holdall-router";
  version: number;
}

export interface Router {
  /** The intents' names, sorted. */
  readonly intents: readonly string[];
  route(text: string, options?: RouteOptions): Promise<Route>;
  /** Tunes the threshold and the margin on examples that the router did not learn from. */
  calibrate(examples: readonly LabelledExample[], options?: CalibrateOptions): Promise<Calibration>;
  /** What was learnt, with the threshold and the margin, for `loadRouter`. */
  save(): SavedRouter;
}
