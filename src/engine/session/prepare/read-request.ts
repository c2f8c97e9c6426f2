// Reads a request against the log: which of its entries are logged already, which are new, and what may be sent of them.

import { isObject, type JsonObject } from "../../../base/json/object.ts";
import type { Warning } from "../../../base/warnings.ts";
import type { Piece } from "../../../core/formats/index.ts";
import {
  type Conversation,
  entryAt,
  outlineAt,
  pairingOf,
  requireEntries,
} from "../../../core/outline/conversation.ts";
import type { Outline } from "../../../core/outline/outline.ts";
import type { CountOptions } from "../../../core/outline/request.ts";
import { newestTurn } from "../../../core/outline/turns.ts";
import { readKnown } from "../../../core/pack/owners.ts";
import type { Family } from "../../../core/tokens/families.ts";
import type { Change } from "../../log/commit.ts";
import { readHistory } from "../../log/entries.ts";
import { fingerprint, type Identity, identify, twinHash } from "../../log/identity.ts";
import { branchTo, childOf, follow, type Link, type Log } from "../../log/log.ts";
import { Moved } from "../../log/logs.ts";
import { type Forgotten, isForgotten, STRUCK, shownText, struckEntry } from "../../memory/forgotten.ts";
import { encodeEntry } from "../../store/codec.ts";
import { guardedForm } from "../../store/guarded-form.ts";
import { type Placement, placeRequest } from "../place-request.ts";
import { closeInterruptedCalls } from "./close-calls.ts";
import { scanned } from "./scan.ts";

/** Raise this when a change to counting or to a format's pieces makes stored sizes wrong. */
const COUNTING_VERSION = 2;

/** A request, and which of its entries the log has. */
interface Match {
  /** The caller's request, with the stored history if it had none, and with interrupted calls closed. */
  request: object;
  conversation: Conversation;
  /** Of every entry, the leading system ones included. */
  hashes: string[];
  /** The positions of the entries with cache markers. */
  marked: number[];
  /** The indexes of the entries that cite a fact or hold a search result. */
  citing: readonly number[];
  /** The longest logged branch that it starts with. */
  logged: Link[];
}

export interface ReadRequest extends Match {
  /** Where each of the caller's entries stands in it, if any were added. */
  places: number[] | undefined;
  placement: Placement;
  /** The indexes of the entries that hold a forgotten fact. */
  unquoted?: Set<number>;
  /** Those that `request` and `conversation` have in another form than the log, and a fingerprint of them. */
  struck?: { indexes: Set<number>; mark: string };
  /** How many entries were added at the end, to close interrupted calls. */
  closing: number;
  /** A fingerprint of the system prompt and tools. */
  policy: string;
  warnings: Warning[];
}

const rulesOf = (family: Family): string => fingerprint(`${COUNTING_VERSION} ${JSON.stringify(family)}`).slice(0, 8);

const twins = new WeakMap<Outline, string | undefined>();

function twinOf(conversation: Conversation, index: number, hash: string): string | undefined {
  const outline = outlineAt(conversation, index);
  if (!twins.has(outline)) twins.set(outline, twinHash(entryAt(conversation, index), hash));
  return twins.get(outline);
}

function match(log: Log, request: object, options: CountOptions): Match {
  const hashed: Identity[] = [];
  let sizes: Map<string, number[]> | undefined;
  const conversation = readKnown(request, options, ({ envelope, family }, index) => {
    const entry = envelope.entries[index];
    sizes ??= (options.tokenizer ? undefined : log.sizes.get(rulesOf(family))) ?? new Map();
    if (sizes.size === 0 || !isObject(entry)) return undefined;
    hashed[index] = identify(entry);
    return sizes.get(hashed[index].hash);
  });
  const { lead } = conversation;
  const scan = scanned(conversation, hashed);
  const hashes = [...scan.hashes];
  const marked = scan.marked.filter((index) => index >= lead).map((index) => index - lead);
  const logged = follow(log.root, (last, position) => {
    const hash = last.child && hashes[lead + position];
    const link = hash ? (childOf(last, hash) ?? childOf(last, twinOf(conversation, lead + position, hash))) : undefined;
    // Two strings are compared at once if they are the same object, so the next call gets the log's own.
    if (link && link.hash === hash) scan.hashes[lead + position] = link.hash;
    if (link) hashes[lead + position] = link.hash;
    return link;
  });
  return { request, conversation, hashes, marked, citing: scan.citing, logged };
}

/**
 * The last of the stored entries that go in front of the request's own. A run that began with none has only its own
 * steps in its later requests, so those open with the model's first answer.
 */
function storedOpening(log: Log, { conversation: { outlines, lead, envelope }, hashes }: Match): Link | undefined {
  const { head, state } = log;
  if (envelope.serverState) return undefined;
  if (lead === outlines.length) return log.link(state.rewound ?? head.seq);
  if (state.resumed === undefined || outlines[lead]?.role !== "model") return undefined;
  const end = log.link(state.resumed);
  const isInUse = branchTo(head, end.length - 1)[0] === end;
  const mayFollow = head === end || state.answer?.after === end.seq || childOf(end, hashes[lead]);
  return isInUse && mayFollow ? end : undefined;
}

export async function readRequest(log: Log, given: object, options: CountOptions): Promise<ReadRequest> {
  let read = match(log, given, options);
  const { bare, wire, body, lead, envelope } = read.conversation;
  const withEntries = (entries: JsonObject[]): Match =>
    match(log, bare ? entries : wire.withEntries(body, entries), options);
  const opening = storedOpening(log, read);
  const own = read.conversation.entries;
  if (opening?.length) {
    const history = await log.store.snapshot((db) => readHistory(db, log.name, { before: opening.length }));
    if (history.length !== opening.length) throw new Moved(log.name);
    read = withEntries([...own.slice(0, lead), ...history, ...own.slice(lead)]);
  }
  requireEntries(read.conversation);

  // What an earlier call sent has been checked already.
  const closed = closeInterruptedCalls(read.conversation, lead + (log.lastCallOn(read.logged)?.entry.length ?? 0));
  if (closed) read = withEntries(closed.entries);
  const message = `${envelope.place}[${closed?.first}] holds a tool call that was never answered. It was closed as interrupted, outcome unknown.`;

  const { conversation, hashes, logged } = read;
  const hashAt = (position: number): string => hashes[lead + position] as string;
  const placement = await placeRequest(log, {
    format: options.format,
    logged,
    readings: conversation.outlines.slice(lead),
    hashesAt: (position) => [hashAt(position), twinOf(conversation, lead + position, hashAt(position))],
    entryAt: (position) => ({ hash: hashAt(position), body: encodeEntry(entryAt(conversation, lead + position)) }),
    isContinuation: Boolean(envelope.serverState) && !envelope.isStateFixed,
  });
  const resumed = own.length > lead ? opening?.seq : placement.last;
  if (placement.branch.standing !== "aside") placement.state = { ...placement.state, resumed };
  const shift = own.length > lead ? (opening?.length ?? 0) : 0;
  const ownIndexes = shift > 0 ? own.map((_, index) => (index < lead ? index : index + shift)) : undefined;
  const { system, tools } = envelope.preamble;
  return {
    ...read,
    places: ownIndexes?.map((index) => closed?.places[index] ?? index) ?? closed?.places,
    placement,
    closing: closed ? closed.entries.length - 1 - (closed.places.at(-1) ?? 0) : 0,
    policy: fingerprint(JSON.stringify([system, guardedForm(tools), hashes.slice(0, lead)])),
    warnings: closed ? [{ code: "INTERRUPTED_CALL", message }] : [],
  };
}

/** A signed call cannot be edited. If it holds a fact, its step keeps only its words, without calls or results. */
function unsaySignedCalls(
  { conversation, hashes }: ReadRequest,
  forgotten: Forgotten,
  index: number,
  entries: JsonObject[],
): void {
  const { wire } = conversation;
  const shown = (at: number, piece: Piece): string => shownText(forgotten, hashes[at] ?? "", piece);
  const calls = (pairingOf(conversation).calls[index] ?? []).flatMap((call) => (call?.index === index ? call : []));
  if (wire.splitsCalls || !calls.some(({ piece }) => piece.locked && shown(index, piece) !== piece.text)) return;
  for (const at of new Set([index, ...calls.flatMap(({ result }) => result?.index ?? [])])) {
    const words = outlineAt(conversation, at).pieces.flatMap((piece) =>
      piece.kind === "text" ? shown(at, piece) : [],
    );
    entries[at] = wire.say(at === index ? "model" : "user", [...words, STRUCK].join("\n"));
  }
}

/** What a call may send of a history that holds forgotten facts. The log gets the entries as they came. */
export function strikeForgotten(read: ReadRequest, forgotten: Forgotten, options: CountOptions): ReadRequest {
  if (forgotten.size === 0) return read;
  const { conversation, hashes } = read;
  const { wire, body, bare, lead } = conversation;
  const holds = (index: number): boolean =>
    index >= lead && isForgotten(forgotten, hashes[index] ?? "", outlineAt(conversation, index).pieces);
  const unquoted = new Set([...hashes.keys()].filter(holds));
  if (unquoted.size === 0) return read;
  const newest = newestTurn(conversation);
  const entries = conversation.entries.map((entry, index) =>
    unquoted.has(index) ? struckEntry(forgotten, wire, { hash: hashes[index] ?? "", entry }, index > newest) : entry,
  );
  for (const index of unquoted) if (index < newest) unsaySignedCalls(read, forgotten, index, entries);
  const changed = [...entries.keys()].filter((index) => entries[index] !== entryAt(conversation, index));
  if (changed.length === 0) return { ...read, unquoted };
  const request = bare ? entries : wire.withEntries(body, entries);
  const shown = readKnown(request, options);
  const forms = changed.map((index) => [hashes[index], outlineAt(shown, index).check]);
  const struck = { indexes: new Set(changed), mark: fingerprint(forms.join()) };
  return { ...read, request, conversation: shown, unquoted, struck };
}

/** The sizes to store for the entries after the first `known`. */
export function sizesAfter(known: number, { conversation, struck }: ReadRequest): Change["sizes"] {
  const { outlines, lead, meter } = conversation;
  const entries = outlines
    .slice(lead + known)
    .map(({ pieces }, i) => (struck?.indexes.has(lead + known + i) ? [] : pieces.map(({ tokens }) => tokens)));
  return { rules: rulesOf(meter.family), entries };
}
