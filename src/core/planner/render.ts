import { HoldallError } from "../../base/errors.ts";
import { type JsonObject, withoutField } from "../../base/json/object.ts";
import { writeDigest } from "../digest/write-digest.ts";
import type { Role } from "../formats/index.ts";
import { entryAt, sizeOfEntry } from "../outline/conversation.ts";
import { notePlace, notesOf, quoteSettingsOf, remainsOf } from "./bring-back.ts";
import { editedEntry } from "./edit.ts";
import { type Job, JSON_REMINDER, LEAD_IN, type PlacedNote } from "./job.ts";
import { type Cut, isOpening, needsLeadIn, outlineOf, type Plan, type Round, type Slot } from "./plan.ts";

const PAIR_REQUEST = "Give me a record of the earlier part of our conversation.";
const PAIR_RESUME = "Carry on from there.";

export interface Rendered {
  entries: JsonObject[];
  /** The size of the whole request that holds them. */
  tokens: number;
  /** The digest, what came back, and whatever else a cut added. */
  addedTokens: number;
}

/** An entry on its way out. */
interface Outgoing {
  entry: JsonObject;
  role: Role;
  /** Its place in the history; absent for what Holdall wrote. */
  index?: number | undefined;
  /** Some of it is the history's, and not Holdall's. */
  hasOwnWords?: boolean | undefined;
  /** Absent until measured. */
  tokens?: number | undefined;
}

function say(job: Job, role: "user" | "model", text: string): Outgoing {
  return { entry: job.conversation.wire.say(role, text), role };
}

const sizeOf = (job: Job, list: readonly Outgoing[]): number =>
  list.reduce((sum, { entry, tokens }) => sum + (tokens ?? sizeOfEntry(job.conversation, entry)), 0);

function wrapDigest(job: Job, digest: string): Outgoing[] {
  if (job.settings.digest !== "pair") return [say(job, "user", digest)];
  return [say(job, "user", PAIR_REQUEST), say(job, "model", digest), say(job, "user", PAIR_RESUME)];
}

export function digestTokens(job: Job, digest: string): number {
  return sizeOf(job, wrapDigest(job, digest));
}

/** Every request of an epoch holds the same digest, so it is written once. */
const digests = new WeakMap<Cut, string>();

/** The digest of the plan's cut. It is empty if there is no cut, no room for a digest, or nothing to record. */
export function digestOf(plan: Plan, job: Job): string {
  const { cut } = plan;
  if (!cut || cut.allowance === 0) return "";
  let digest = cut.digest ?? digests.get(cut);
  if (digest === undefined) {
    const settings = {
      ...quoteSettingsOf(plan, job, cut.at),
      summary: job.summary,
      summaryTokens: job.settings.summaryTokens,
    };
    digest = writeDigest(
      job.conversation,
      remainsOf(plan, job, cut.at),
      settings,
      cut.allowance - digestTokens(job, ""),
    );
    digests.set(cut, digest);
  }
  return digest;
}

/** What is left of the digest's allowance. */
export function spareTokens(plan: Plan, job: Job): number {
  const digest = digestOf(plan, job);
  return digest ? (plan.cut?.allowance ?? 0) - digestTokens(job, digest) : 0;
}

/** The notes that bring back what was named again, by the round that each is sent with. */
export function returnedNotes(plan: Plan, job: Job): Map<Round, string> {
  const hasAny = plan.rounds.some(({ returned }) => returned);
  return hasAny ? notesOf(plan, job, digestOf(plan, job), spareTokens(plan, job)) : new Map();
}

/** What a cut puts after the opening. `next` is the role of the entry that follows. */
function additions(plan: Plan, job: Job, digest: string, next: Role | undefined): Outgoing[] {
  const added = digest ? wrapDigest(job, digest) : needsLeadIn(plan, job) ? [say(job, "user", LEAD_IN)] : [];
  if (added.length > 1 && next === "user") added.pop();
  return job.settings.reminderTokens > 0 ? [...added, say(job, "user", JSON_REMINDER)] : added;
}

function outgoing(job: Job, slot: Slot): Outgoing {
  const entry = editedEntry(job, slot) ?? entryAt(job.conversation, slot.index);
  const role = slot.edits ? job.conversation.wire.roleOf(entry, "entry") : outlineOf(job, slot).role;
  return { entry, role, index: slot.index, hasOwnWords: true, tokens: slot.tokens };
}

/** The slot's entry with a note: ahead of it, or at the end of the result at `position`. */
function withNote(job: Job, slot: Slot, position: number | undefined, note: string): Outgoing[] {
  if (position === undefined) return [say(job, "user", note), outgoing(job, slot)];
  const to = `${slot.edits?.[position]?.to ?? outlineOf(job, slot).pieces[position]?.text}\n\n${note}`;
  return [
    { ...outgoing(job, { ...slot, edits: { ...slot.edits, [position]: { to, tokens: 0 } } }), tokens: undefined },
  ];
}

const sameSettings = (a: JsonObject, b: JsonObject): boolean =>
  JSON.stringify({ ...a, content: 0 }) === JSON.stringify({ ...b, content: 0 });

/** Joins entries of one role that were not neighbours in the history, so that roles alternate as they did. */
function closeSeams(plan: Plan, job: Job, list: readonly Outgoing[]): Outgoing[] {
  const { wire } = job.conversation;
  const closed: Outgoing[] = [];
  for (const [i, item] of list.entries()) {
    // A user message that moved ahead of a system entry leaves a seam behind it too.
    const atSeam =
      item.index === undefined || list[i - 1]?.index !== item.index - 1 || list[i - 1]?.role !== closed.at(-1)?.role;
    let place = closed.length;
    if (atSeam && item.role === "user" && wire.systemPrecedesModel)
      while (closed[place - 1]?.role === "system") place--;
    const before = closed[place - 1];
    const joins =
      item.role === "user"
        ? before?.role === "user" || (before?.role === "tool" && wire.joinsResults)
        : item.role === "system" &&
          before?.role === "system" &&
          wire.systemPrecedesModel &&
          sameSettings(before.entry, item.entry);
    // A joined entry has one name, and must not put it to another person's words.
    const mixesSpeakers =
      item.index !== undefined &&
      before?.entry.name !== item.entry.name &&
      before?.hasOwnWords &&
      !plan.cut?.isInherited;
    if (atSeam && before && joins && !mixesSpeakers)
      closed[place - 1] = {
        entry: wire.join(before.entry, item.entry),
        role: before.role,
        hasOwnWords: before.hasOwnWords || item.hasOwnWords,
      };
    else closed.splice(place, 0, item);
  }
  return closed;
}

const untagged = (entry: JsonObject): JsonObject =>
  entry.important === undefined ? entry : withoutField(entry, "important");

export function render(plan: Plan, job: Job): Rendered {
  const { conversation, head } = job;
  const list: Outgoing[] = [];
  const notesAt = (index: number, side: PlacedNote["side"]): Outgoing[] =>
    job.notes.filter((note) => note.index === index && note.side === side).map(({ text }) => say(job, "user", text));
  const noted = new Set(job.notes.map(({ index }) => index));
  const digest = digestOf(plan, job);
  const returned = returnedNotes(plan, job);
  let afterOpening = 0;
  let returnedTokens = 0;
  for (const round of plan.rounds) {
    const opening = isOpening(plan, round) || (round.lasting === true && round.start === plan.start);
    const note = returned.get(round) ?? "";
    const place = note ? notePlace(job, round) : undefined;
    for (const slot of round.slots) {
      const items = slot === place?.slot ? withNote(job, slot, place.position, note) : [outgoing(job, slot)];
      if (noted.has(slot.index)) list.push(...notesAt(slot.index, "before"), ...items, ...notesAt(slot.index, "after"));
      else list.push(...items);
      if (slot === place?.slot) returnedTokens += sizeOf(job, items) - slot.tokens;
      if (opening && items.at(-1)?.role !== "system") afterOpening = list.length;
    }
  }
  const added = plan.cut ? additions(plan, job, digest, list[afterOpening]?.role) : [];
  list.splice(afterOpening, 0, ...added);
  // Nothing may come before the provider's own compaction.
  if (head.userEntry)
    list.splice(conversation.outlines[plan.start]?.restarts ? afterOpening : 0, 0, {
      entry: head.userEntry,
      role: "user",
    });

  const sent = closeSeams(plan, job, list);
  const ignored = conversation.entries.slice(conversation.lead, plan.start);
  return {
    entries: [...head.entries, ...ignored, ...sent.map(({ entry }) => entry)].map(untagged),
    tokens: head.systemTokens + sizeOf(job, sent),
    addedTokens: sizeOf(job, added) + returnedTokens,
  };
}

/** A note of what came back, as it is sent beside the entry at `index`. */
export interface ReturnedNote {
  index: number;
  text: string;
  tokens: number;
}

/**
 * The size of some of a plan's rounds as `render` sends them, and the notes that came back with them. The size of the
 * rounds that one call adds to an epoch is exactly what its request grows by, a session's notes aside.
 */
export function measureRounds(
  plan: Plan,
  job: Job,
  rounds: readonly Round[],
): { tokens: number; returned: ReturnedNote[] } {
  const notes = rounds.some((round) => round.returned) ? returnedNotes(plan, job) : new Map<Round, string>();
  const returned: ReturnedNote[] = [];
  const list = rounds.flatMap((round) => {
    const text = notes.get(round) ?? "";
    const place = text ? notePlace(job, round) : undefined;
    return round.slots.flatMap((slot) => {
      if (slot !== place?.slot) return outgoing(job, slot);
      const items = withNote(job, slot, place.position, text);
      returned.push({ index: slot.index, text, tokens: sizeOf(job, items) - slot.tokens });
      return items;
    });
  });
  return { tokens: sizeOf(job, closeSeams(plan, job, list)), returned };
}

/** The caller's request with the rendered entries in it. */
export function requestWith<R>(original: R, job: Job, { entries, tokens }: Rendered): R {
  const { conversation, head, settings } = job;
  if (tokens > settings.budget) {
    throw new HoldallError(
      "INVALID_OPTIONS",
      "tokenizer counts joined text as much more than its parts, so the budget cannot be met. It must be roughly additive.",
    );
  }
  const unchanged =
    entries.length === conversation.entries.length && entries.every((entry, i) => entry === conversation.entries[i]);
  if (conversation.bare) return (unchanged ? original : entries) as R;
  return (unchanged ? head.body : conversation.wire.withEntries(head.body, entries)) as R;
}

/** How many leading entries a request shares with an earlier one. */
export function sharedEntries(entries: readonly JsonObject[], earlier: readonly JsonObject[]): number {
  const differs = earlier.findIndex(
    (entry, i) => entry !== entries[i] && JSON.stringify(entry) !== JSON.stringify(entries[i]),
  );
  return differs < 0 ? earlier.length : differs;
}

/** Whether a request's entries begin with all those of an earlier one. */
export function extendsEntries(entries: readonly JsonObject[], earlier: readonly JsonObject[]): boolean {
  return earlier.length <= entries.length && sharedEntries(entries, earlier) === earlier.length;
}
