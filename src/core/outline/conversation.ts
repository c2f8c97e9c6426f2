import { invalidOption, invalidRequest } from "../../base/errors.ts";
import { dig, isObject, type JsonObject } from "../../base/json/object.ts";
import { LIMITS, limitExceeded } from "../../base/limits.ts";
import { hashText } from "../../base/text/hash.ts";
import { type Envelope, FORMATS, type Format, type Preamble, type Wire, wireOf } from "../formats/index.ts";
import type { Tokenizer } from "../tokens/counter.ts";
import { type Family, familyOf } from "../tokens/families.ts";
import { dropsOldReasoning } from "../tokens/model-habits.ts";
import { readCached, readOneCached } from "./content-cache.ts";
import { refOf } from "./marks.ts";
import type { Mentions } from "./mentions.ts";
import { createMeter, type Meter, type PreambleCost } from "./meter.ts";
import { type Outline, readOutline } from "./outline.ts";
import type { Pairing, ToolCall } from "./pairing.ts";
import { type Survey, survey } from "./survey.ts";

export interface CountOptions {
  /** The request's format. It is never guessed, because a guess could change as a chat grows. */
  format: Format;
  /** Chooses the counting rules. Default: the request's own `model`. */
  model?: string | undefined;
  /** Counts text in place of Holdall's estimate. Framing and media still follow the model's rules. */
  tokenizer?: Tokenizer | undefined;
}

/** A request, read and sized. */
export interface Conversation extends Survey {
  wire: Wire;
  meter: Meter;
  model: string | undefined;
  /** Identifies the format and counting rules. */
  scope: number;
  /** The request as an object: a bare list is wrapped. */
  body: JsonObject;
  bare: boolean;
  envelope: Envelope;
  preamble: PreambleCost;
  entries: readonly JsonObject[];
}

const identities = new WeakMap<object, number>();
let lastIdentity = 0;

/** A number for each function or other object, for keys that must tell them apart. */
export function identityOf(object: object | undefined): number {
  if (!object) return 0;
  if (!identities.has(object)) identities.set(object, ++lastIdentity);
  return identities.get(object) ?? 0;
}

function modelOf(body: JsonObject, option: unknown): string | undefined {
  if (option !== undefined && (typeof option !== "string" || option === ""))
    throw invalidOption("model", option, "a model's name");
  // The AI SDK passes a model as an object, and the AWS SDK has its own name for the field.
  const model = option ?? dig(body.model, "modelId") ?? body.model ?? body.modelId;
  return typeof model === "string" ? model.slice(0, 256) : undefined;
}

/** Gives the stored sizes of an entry's pieces, if it has them. It is asked only about entries that are not cached. */
export type KnownSizes = (entries: readonly unknown[], index: number, family: Family) => readonly number[] | undefined;

export function readConversation(request: unknown, options: CountOptions, knownSizes?: KnownSizes): Conversation {
  if (!isObject(options)) throw invalidOption("options", options, `an object with a format: ${FORMATS.join(", ")}`);
  const wire = wireOf(options.format);
  const bare = Array.isArray(request);
  const body = bare ? { [wire.listField]: request } : request;
  if (!isObject(body)) throw invalidRequest("The request", request, "an object or a list of entries");
  const envelope = wire.open(body);
  if (envelope.entries.length > LIMITS.entries) throw limitExceeded("entries", envelope.place);

  const model = modelOf(body, options.model);
  const family = familyOf(model ?? wire.typicalModel);
  const { showsOldReasoning = !dropsOldReasoning(model) } = envelope;
  const isDropping = !showsOldReasoning;
  let meter = createMeter(family, options.tokenizer, envelope.mediaDetail, isDropping);
  let scope = hashText(
    `${options.format} ${identityOf(family)} ${identityOf(options.tokenizer)} ${envelope.mediaDetail} ${isDropping}`,
  );
  const preamble = preambleCost(envelope.preamble, scope, meter);
  // An entry that refers to a deferred tool costs what the request defines it as.
  if (preamble.loadable) {
    meter = { ...meter, loadable: preamble.loadable.tokens };
    scope = hashText(`${scope} ${preamble.loadable.hash}`);
  }
  const placeOf = (index: number): string => `${envelope.place}[${index}]`;
  const {
    values: outlines,
    ids,
    history,
  } = readCached(envelope.entries, scope, placeOf, (copy, index, sizes) =>
    readOutline(copy, placeOf(index), wire, meter, sizes ?? knownSizes?.(envelope.entries, index, family)),
  );
  return {
    wire,
    meter,
    model,
    scope,
    body,
    bare,
    envelope,
    preamble,
    // Reading the outlines showed each to be an object.
    entries: envelope.entries as readonly JsonObject[],
    ...survey(outlines, ids, history),
  };
}

export function preambleCost(preamble: Preamble, scope: number, meter: Meter): PreambleCost {
  return readOneCached(preamble, scope + 1, "The system prompt or a tool", (copy) => meter.preamble(copy as Preamble));
}

/** The outline of an entry that Holdall made. */
export function outlineOfEntry({ scope, wire, meter }: Conversation, entry: JsonObject): Outline {
  return readOneCached(entry, scope, "An entry", (copy, sizes) => readOutline(copy, "entry", wire, meter, sizes));
}

export const sizeOfEntry = (conversation: Conversation, entry: JsonObject): number =>
  outlineOfEntry(conversation, entry).tokens;

export function outlineAt({ outlines }: Conversation, index: number): Outline {
  return outlines[index] as Outline;
}

export function entryAt({ entries }: Conversation, index: number): JsonObject {
  return entries[index] as JsonObject;
}

export function pairingOf({ pairing, outlines }: Conversation): Pairing {
  return pairing.extend(outlines);
}

export function mentionsOf(conversation: Conversation): Mentions {
  return conversation.mentions.over(conversation.outlines, pairingOf(conversation));
}

/** The calls in the entry at `index` that still waited for a result when the history had `length` entries. */
export function openCallsAt(conversation: Conversation, index: number, length: number): ToolCall[] {
  const calls = pairingOf(conversation).calls[index] ?? [];
  return calls.filter((call): call is ToolCall => call?.index === index && call.closedAt >= length);
}

export function requireEntries({ entries, envelope }: Conversation): void {
  if (entries.length === 0 && !envelope.serverState)
    throw invalidRequest(envelope.place, entries, "a list of at least one entry");
}

export function refAt(conversation: Conversation, index: number): string {
  const { refs } = conversation;
  refs[index] ??= refOf(index - conversation.lead, outlineAt(conversation, index).check);
  return refs[index];
}

/** Where the provider starts to read among the first `length` entries: at its own last compaction, if any. */
export function startOf({ marked, entries, lead }: Conversation, length = entries.length): number {
  return Math.max(lead, marked.restarts.findLast((index) => index < length) ?? 0);
}

/** The model's own tokenizer is not public, or the request does not reveal some cost. */
export function isEstimated({ meter, preamble, marked, envelope }: Conversation): boolean {
  return !meter.exact || preamble.unknown || marked.unknown.length > 0 || envelope.serverState !== undefined;
}
