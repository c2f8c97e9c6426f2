import { Mentions } from "./mentions.ts";
import type { Outline } from "./outline.ts";
import { isCompactionInOutput, Pairing } from "./pairing.ts";

/** All that is asked of a whole history on every call. */
export interface Survey {
  outlines: readonly Outline[];
  /** Equal ids mean equal entries. */
  ids: readonly number[];
  /** The number of leading system entries. */
  lead: number;
  /** The sum over all entries. */
  entryTokens: number;
  /** The indexes of the entries with each of these marks. */
  marked: Record<"restarts" | "packed" | "unknown" | "documents" | "fleeting" | "loads", number[]>;
  /** Filled in by `refAt`. */
  refs: (string | undefined)[];
  /** Filled in by `pairingOf`. */
  pairing: Pairing;
  /** Filled in by `mentionsOf`. */
  mentions: Mentions;
}

/** A user message of this many tokens is taken for a pasted document. */
const LEAST_DOCUMENT_TOKENS = 1500;

const latest = new WeakMap<object, Survey>();

/** Under the same `history` as an earlier call, only the entries from the first that differs on are read. */
export function survey(outlines: readonly Outline[], ids: readonly number[], history: object | undefined): Survey {
  const firstSpoken = outlines.findIndex((outline) => outline.role !== "system");
  const lead = firstSpoken < 0 ? outlines.length : firstSpoken;
  const found = history && latest.get(history);
  const before = found?.lead === lead ? found : undefined;
  let same = 0;
  while (before && same < ids.length && ids[same] === before.ids[same]) same++;

  const carried = (mark: keyof Survey["marked"]): number[] =>
    before?.marked[mark].filter((index) => index < same) ?? [];
  const marked = {
    restarts: carried("restarts"),
    packed: carried("packed"),
    unknown: carried("unknown"),
    documents: carried("documents"),
    fleeting: carried("fleeting"),
    loads: carried("loads"),
  };
  let entryTokens = before?.outlines.slice(same).reduce((sum, { tokens }) => sum - tokens, before.entryTokens) ?? 0;
  // An earlier call may still be using its refs and pairs, so they are shared only where all of them hold.
  const extended = same === before?.ids.length ? before : undefined;
  const refs = extended?.refs ?? before?.refs.slice(0, same) ?? [];
  for (let index = same; index < outlines.length; index++) {
    const outline = outlines[index] as Outline;
    entryTokens += outline.tokens;
    refs.push(undefined);
    if (outline.restarts && (outline.role !== "system" || isCompactionInOutput(outlines, index)))
      marked.restarts.push(index);
    if (outline.fleeting > 0) marked.fleeting.push(index);
    if (outline.loads) marked.loads.push(index);
    if (outline.packed) marked.packed.push(index);
    if (outline.unknown) marked.unknown.push(index);
    if (outline.role === "user" && outline.tokens >= LEAST_DOCUMENT_TOKENS) marked.documents.push(index);
  }
  const { pairing = new Pairing(), mentions = new Mentions(history !== undefined) } = extended ?? {};
  const result = { outlines, ids, lead, entryTokens, marked, refs, pairing, mentions };
  if (history) latest.set(history, result);
  return result;
}
