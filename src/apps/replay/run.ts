// What one policy sent on every call of a recording. Plain data, which the inspector's page also reads.
import type { Layer, Plan } from "../../core/planner/index.ts";
import type { Lacks } from "./needs.ts";

export type Budget = number | "auto";

export const POLICY_NAMES = {
  "send-everything": "send everything",
  "sliding-window": "sliding window",
  "selective-preservation": "selective preservation",
  holdall: "Holdall",
};

/** The union is open. */
export type Policy = keyof typeof POLICY_NAMES;

export const POLICIES = Object.keys(POLICY_NAMES) as Policy[];

/** `compaction` is the provider's own. At the `window`, an agent that sends everything compacts its history. */
export interface CutCause {
  by: "budget" | "cost" | "window" | "compaction" | "tools";
  /** Why a cut by `cost` had paid for itself. */
  reckoning?: NonNullable<Plan["cut"]>["reckoning"];
}

export interface ReplayedCall extends Lacks {
  tokens: number;
  /** The tokens of the leading entries that it shares with the call before, with the system prompt and tools. */
  cached: number;
  layers: Record<Layer, number>;
  cut?: CutCause | undefined;
  /** The cache had expired in the pause before it. */
  isCold?: boolean;
}

/** Calls are numbered from 0, and `until` is the first that no longer holds the text. */
interface Span {
  from: number;
  until: number;
  tokens: number;
}

/** The calls that sent an entry in one form. In a call that none of its stays covers, the entry is dropped. */
export interface Stay extends Span {
  index: number;
  /** For a shortened entry, what stood in for each edited piece. */
  edits?: Record<number, { to: string | null }> | undefined;
}

export interface Digest extends Span {
  /** The index of the entry that it follows. */
  after: number;
  text: string;
}

/** Records or lines that had been cut, sent beside the entry that named them again. */
export interface Return extends Span {
  index: number;
  text: string;
}

export interface Run {
  calls: ReplayedCall[];
  stays: Stay[];
  digests: Digest[];
  returns: Return[];
}
