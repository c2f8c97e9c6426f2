// What one policy sent on every call of a recording. Plain data, which the inspector's page also reads.
import type { Layer } from "../../core/planner/index.ts";

/** The union is open. */
export type Policy = "send-everything" | "sliding-window" | "selective-preservation" | "holdall";

export const POLICY_NAMES: Record<Policy, string> = {
  "send-everything": "send everything",
  "sliding-window": "sliding window",
  "selective-preservation": "selective preservation",
  holdall: "Holdall",
};

/** `needed` is the size that the request would have had without the cut. `compaction` is the provider's own. */
export type CutCause = { by: "budget"; needed: number } | { by: "compaction" };

/** What the next action relied on and could not see. */
export interface Lacks {
  /** Values that were nowhere in the request. */
  missing: string[];
  /** Ids whose records were not there. */
  missingRecords: string[];
  /** The number of quoted lines that were not there whole. */
  missingLines: number;
}

export interface ReplayedCall extends Lacks {
  tokens: number;
  /** The tokens of the leading entries that it shares with the call before, with the system prompt and tools. */
  cached: number;
  layers: Record<Layer, number>;
  cut?: CutCause | undefined;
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
