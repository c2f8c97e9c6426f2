// What is known of a conversation's entries. Each reading starts from the last, and works only on what differs from it.

import { LIMITS, limitExceeded } from "../../base/errors.ts";
import { measure } from "../../base/json/measure.ts";
import { matchesTape, type Tape, takeSnapshot } from "../../base/json/snapshot.ts";
import { fingerprintOf } from "../../base/text/fingerprint.ts";
import type { Preamble } from "../formats/index.ts";
import { BILLING_HEADER } from "./conventions.ts";
import { Mentions } from "./mentions.ts";
import { Counts, createMeter, type Meter, type PreambleCost } from "./meter.ts";
import { type Outline, readOutline, type SizedPiece } from "./outline.ts";
import { isCompactionInOutput, Pairing } from "./pairing.ts";
import { byContent, byIdentity, type Originals } from "./recognise.ts";
import type { OpenedRequest } from "./request.ts";

/** An entry as it was last seen. */
interface Seen {
  outline: Outline;
  /** A shortcut: an entry that matches this need not be outlined to be known. */
  tape: Tape;
  /** What it counts towards the limit on a request's size. */
  size: number;
  id: number | undefined;
}

/** The system prompt and tools in the request's own fields. */
interface SeenPreamble {
  id: number;
  cost: PreambleCost;
  /** A fingerprint of the part that opens the provider's cache. */
  policy: number;
  tape: Tape;
  size: number;
}

const FLAGS = ["packed", "unknown", "fleeting", "loads", "important", "speaks"] as const;
const MARKS = [...FLAGS, "restarts", "documents"] as const;
/** A user message of this many tokens is taken for a pasted document. */
const LEAST_DOCUMENT_TOKENS = 1500;

/** All that is asked of a whole history on every call. */
interface Survey {
  outlines: Outline[];
  /** The sums over all entries. */
  entryTokens: number;
  size: number;
  /** The indexes of the entries with each mark. */
  marked: Record<(typeof MARKS)[number], number[]>;
}

/** What a history and its trace both have. */
interface Known {
  /** The number of leading system entries. */
  lead: number;
  /** The format and the way in which text is counted. */
  counting: string;
  /** That, and whatever else in the request changes the size of an entry. */
  rules: string;
  seenPreamble: SeenPreamble;
  counts: Counts;
}

export interface History extends Known, Survey {
  seen: Seen[];
  originals: Originals;
  meter: Meter;
  /** The same meter for the texts that Holdall adds on call after call, such as the digest. It remembers them. */
  addedMeter: Meter;
  /** Equal for requests with the same system prompt and tools. */
  policy: number;
  /** Filled in by `droppedOf`, `traceOf`, `pairingOf` and `mentionsOf`. */
  dropped: { fate: "dropped"; ref: string; tokens: 0 }[];
  traced: Record<"ids" | "sizes" | "starts", number[]>;
  pairing: Pairing;
  mentions: Mentions;
}

/** A history without its text, in about a hundredth of the memory. It spares counting, which is most of reading. */
export interface Trace extends Known {
  ids: Float64Array;
  /** The tokens of every piece, and where each entry's start. */
  sizes: Uint32Array;
  starts: Uint32Array;
}

export interface Manner {
  /**
   * What the history keeps to know an entry again: the caller's own object, which is trusted not to change, or a copy, which
   * shares no string with it. Otherwise it keeps the caller's strings, which suits a history that is soon let go.
   */
  keeps?: "objects" | "copies" | undefined;
  /** The stored sizes of an entry's pieces. It is asked only about entries that are not known. */
  storedSizes?: ((opened: OpenedRequest, index: number) => readonly number[] | undefined) | undefined;
}

/** Two entries are the same if their outlines are, so a cache marker that moves is no change. */
function idOf({ role, important, pieces }: Outline): number {
  let fields = `${role} ${important}`;
  for (const piece of pieces) {
    fields += "\n";
    for (const key in piece) {
      const value = key === "text" ? undefined : piece[key as keyof SizedPiece];
      if (typeof value === "string") fields += ` ${key}:${value.length}:${value}`;
      else if (value !== undefined) fields += ` ${key}=${typeof value === "object" ? JSON.stringify(value) : value}`;
    }
  }
  return fingerprintOf([fields, ...pieces.map(({ text }) => text)]);
}

function idOfSeen(seen: Seen): number {
  seen.id ??= idOf(seen.outline);
  return seen.id;
}

const policyOf = ({ policy }: SeenPreamble, system: readonly Seen[]): number =>
  fingerprintOf([String(policy), ...system.flatMap(({ outline }) => outline.pieces.map(({ text }) => text))]);

export function traceOf({ lead, counting, rules, seenPreamble, counts, seen, traced }: History): Trace {
  for (const each of seen.slice(traced.ids.length)) {
    traced.ids.push(idOfSeen(each));
    for (const { tokens } of each.outline.pieces) traced.sizes.push(tokens);
    traced.starts.push(traced.sizes.length);
  }
  const withoutText = { seenPreamble: { ...seenPreamble, tape: [] }, counts: counts.withoutText() };
  const [sizes, starts] = [new Uint32Array(traced.sizes), new Uint32Array(traced.starts)];
  return { lead, counting, rules, ...withoutText, ids: new Float64Array(traced.ids), sizes, starts };
}

function readPreamble(preamble: Preamble, meter: Meter, known: SeenPreamble | undefined, manner: Manner): SeenPreamble {
  if (known && matchesTape(preamble, known.tape)) return known;
  const size = measure(preamble, "The system prompt or a tool");
  const { copy, tape } = takeSnapshot(preamble, manner.keeps === "copies");
  const { system, tools, ...rest } = copy as Preamble;
  const policy = fingerprintOf([JSON.stringify(tools), ...system.filter((text) => !BILLING_HEADER.test(text))]);
  const id = fingerprintOf([JSON.stringify([policy, rest]), ...system.filter((text) => BILLING_HEADER.test(text))]);
  return { id, policy, tape, size, cost: id === known?.id ? known.cost : meter.preamble(copy as Preamble) };
}

function addToSurvey(survey: Survey, { outline, size }: Seen): void {
  const { outlines, marked } = survey;
  const index = outlines.push(outline) - 1;
  survey.entryTokens += outline.tokens;
  survey.size += size;
  if (outline.restarts && (outline.role !== "system" || isCompactionInOutput(outlines, index)))
    marked.restarts.push(index);
  if (outline.role === "user" && outline.tokens >= LEAST_DOCUMENT_TOKENS) marked.documents.push(index);
  for (const flag of FLAGS) if (outline[flag]) marked[flag].push(index);
}

function surveyOf(seen: readonly Seen[], from?: Survey): Survey {
  const marked = from?.marked ?? (Object.fromEntries(MARKS.map((mark) => [mark, [] as number[]])) as Survey["marked"]);
  const survey = { outlines: from?.outlines ?? [], entryTokens: from?.entryTokens ?? 0, size: from?.size ?? 0, marked };
  for (let index = survey.outlines.length; index < seen.length; index++) addToSurvey(survey, seen[index] as Seen);
  return survey;
}

/** The meters and the system prompt's cost. Those of the last reading serve while the request's settings stay. */
function rulesFor(opened: OpenedRequest, known: History | Trace | undefined, manner: Manner) {
  const { counting, envelope, dropsOldReasoning } = opened;
  const setting = `${counting} ${envelope.mediaDetail} ${dropsOldReasoning} `;
  const same = known?.rules.startsWith(setting) ? known : undefined;
  const counts = same?.counts ?? new Counts();
  counts.age();
  const { meter, addedMeter } =
    same && "seen" in same ? same : { meter: createMeter(opened), addedMeter: createMeter(opened, counts) };
  const seenPreamble = readPreamble(envelope.preamble, addedMeter, same?.seenPreamble, manner);
  // An entry that refers to a deferred tool costs what the request defines it as.
  const { tokens: loadable, hash = "" } = seenPreamble.cost.loadable ?? {};
  const loading = (each: Meter): Meter => (each.loadable === loadable ? each : { ...each, loadable });
  const meters = { meter: loading(meter), addedMeter: loading(addedMeter) };
  return { counting, rules: setting + hash, counts, seenPreamble, ...meters };
}

/** An entry is compared with the known one at its place among the system entries, or after them. */
function counterpartOf(index: number, lead: number, known: Known): number {
  return index >= lead ? index - lead + known.lead : index < known.lead ? index : -1;
}

/** What identifies the known entry at a place, and the tokens of its pieces. */
function knownEntry(known: History | Trace, at: number): { id: number; sizes: ArrayLike<number> } | undefined {
  if ("ids" in known) {
    const id = known.ids[at];
    return id === undefined ? id : { id, sizes: known.sizes.subarray(known.starts[at], known.starts[at + 1]) };
  }
  const seen = known.seen[at];
  return seen && { id: idOfSeen(seen), sizes: seen.outline.pieces.map(({ tokens }) => tokens) };
}

interface HistoryRead {
  history: History;
  /** How many entries after the system prompt open both it and the known history. */
  shared: number;
  /** How many of the known entries follow those. */
  lost: number;
  /** The known history's last entry is still in its place. */
  hasSameEnd: boolean;
  /** It starts with the very objects that were trusted, under the same rules. */
  hasSameObjects: boolean;
}

/** If the request only adds entries to `known`, the result grows out of it. Otherwise `known` stays as it is. */
export function readHistory(
  opened: OpenedRequest,
  known: History | Trace | undefined,
  manner: Manner = {},
): HistoryRead {
  const { lead } = opened;
  const { entries, place } = opened.envelope;
  const rules = rulesFor(opened, known, manner);
  const whole = known && "seen" in known ? known : undefined;
  const before = whole?.seen ?? [];
  const knownLength = known && "ids" in known ? known.ids.length : before.length;
  const isSameRules = whole?.rules === rules.rules;
  const isAligned = isSameRules && whole.lead === lead;

  const recognise = manner.keeps === "objects" ? byIdentity : byContent;
  const { identical, unchanged, keep } = recognise(entries, isAligned ? whole : { seen: [], originals: {} });
  const grown = isAligned && unchanged === knownLength ? whole : undefined;

  // An oversized request is refused before the slow work of counting it.
  let total = grown?.size ?? before.slice(0, unchanged).reduce((sum, { size }) => sum + size, 0);
  const rest = entries.slice(unchanged).map((entry, i) => {
    const index = unchanged + i;
    const at = known ? counterpartOf(index, lead, known) : -1;
    const match = before[at] && matchesTape(entry, before[at].tape) ? before[at] : undefined;
    const size = match?.size ?? measure(entry, `${place}[${index}]`);
    total += size;
    if (total > LIMITS.size) throw limitExceeded("size", `${place}[${index}]`);
    return { index, at, match, size };
  });

  /** Reads an entry that did not match the tape of the one `at` its place, or did so under other rules. */
  function readEntry(index: number, at: number, size: number): [seen: Seen, isSame: boolean] {
    const { copy, tape } = takeSnapshot(entries[index], manner.keeps === "copies");
    const outlined = (sizes?: ArrayLike<number>): Outline =>
      readOutline(copy, `${place}[${index}]`, opened.wire, rules.meter, sizes);
    // The known sizes are right if it turns out to be the known entry.
    const was = known && knownEntry(known, at);
    const guess = was && outlined(was.sizes);
    const isSame = guess !== undefined && idOf(guess) === was?.id;
    if (!isSame || known?.counting !== opened.counting)
      return [{ outline: outlined(manner.storedSizes?.(opened, index)), tape, size, id: undefined }, isSame];
    // An outline stands for one exact content, but what was worked out from the known pieces still holds.
    return [{ outline: isSameRules ? { ...(before[at] as Seen).outline } : guess, tape, size, id: was.id }, true];
  }

  const knownAfterLead = knownLength - (known?.lead ?? 0);
  let shared = Math.min(entries.length - lead, knownAfterLead);
  let hasSameEnd = false;
  const fresh = rest.map(({ index, at, match, size }): Seen => {
    const [seen, isSame] = match && isSameRules ? [match, true] : readEntry(index, at, size);
    if (!isSame && !match && index >= lead) shared = Math.min(shared, index - lead);
    hasSameEnd ||= (isSame || match !== undefined) && at === knownLength - 1;
    return seen;
  });
  const lost = knownAfterLead - shared;

  const seen = grown?.seen ?? before.slice(0, unchanged);
  for (const each of fresh) seen.push(each);
  const isSamePolicy = isAligned && unchanged >= lead && whole.seenPreamble === rules.seenPreamble;
  const policy = isSamePolicy ? whole.policy : policyOf(rules.seenPreamble, seen.slice(0, lead));
  // Pairs and mentions only look back, so they hold while no entry after the system prompt has changed.
  const { pairing, mentions } = isAligned && lost === 0 ? whole : { pairing: new Pairing(), mentions: new Mentions() };
  const { outlines, entryTokens, size, marked } = surveyOf(seen, grown);
  const traced = grown?.traced ?? { ids: [], sizes: [], starts: [0] };
  const dropped = grown?.dropped ?? (isAligned ? whole.dropped.slice(0, lead + shared) : []);
  const kept = { seen, originals: keep(), dropped, traced, pairing, mentions };
  const history = { outlines, entryTokens, size, marked, lead, policy, ...kept, ...rules };
  return { history, shared, lost, hasSameEnd: hasSameEnd || lost === 0, hasSameObjects: identical === knownLength };
}
