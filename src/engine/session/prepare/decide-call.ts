// Extends what the last call sent if it can. Otherwise it opens an epoch, in which pins, notes and summary are placed anew.

import { HoldallError } from "../../../base/errors.ts";
import { openCallsAt } from "../../../core/outline/conversation.ts";
import { newestTurn } from "../../../core/outline/turns.ts";
import { Call, type Job } from "../../../core/planner/index.ts";
import { refusesUserAfterResult } from "../../../core/tokens/model-habits.ts";
import type { NoteItem } from "../../log/records.ts";
import { calibrationOf } from "./calibration.ts";
import { corrections, itemsSaid, noteAt, pinItem, retractions, WITHDRAWN, withNotes } from "./note.ts";
import type { Decision, MadeCall, ReadCall, Sent, Wanted } from "./steps.ts";

/**
 * Nothing may follow a prefill, a call that waits for approval, or the results beside a server's unanswered call. For
 * some models, no user message may follow any result.
 */
function mustStayLast(index: number, { plan, job: { conversation } }: Call): boolean {
  const role = conversation.outlines[index]?.role;
  if (role === "model" || (role === "tool" && refusesUserAfterResult(conversation.model))) return true;
  const arrived = Array.from({ length: plan.length - plan.arrival }, (_, i) => plan.arrival + i);
  const open = arrived.flatMap((each) => openCallsAt(conversation, each, plan.length));
  return open.some(({ piece }) => !piece.staysOpen || piece.locked);
}

/** Thinking from a call that went out some other way was signed against the caller's own history. `added` counts pins and notes. */
function leavesUnseenThinking({ unseen, job, plan: { cut, rounds, arrival } }: Call, added: number): boolean {
  if (!unseen || !job.conversation.meter.family.bindsThinking) return false;
  const isEdited = rounds.some(
    ({ start, slots, returned }) => start < arrival && (returned || slots.some(({ edits }) => edits)),
  );
  return Boolean(cut) || added > 0 || isEdited;
}

/** The call with all that `base` sent and a note of what is new, or undefined if something must be taken back. */
function extension(job: Job, wanted: Wanted, base: Sent): Decision | undefined {
  const { conversation } = job;
  const said = itemsSaid(base.notes);
  const pinned = wanted.pins.filter((pin) => !base.pins.includes(pin)).map(pinItem);
  const isUnpinned = ({ kind, key }: NoteItem): boolean => kind === "pin" && !pinned.some((pin) => pin.key === key);
  if (base.pins.some((pin) => !wanted.pins.includes(pin)) || [...said.values()].some(isUnpinned)) return undefined;

  const items = [...pinned, ...wanted.items];
  // No model has answered a retry's own note, so what the caller has since changed can simply be taken back.
  const retried = base.call.plan.length === conversation.entries.length ? (base.record.note?.items ?? []) : [];
  const isWithdrawn = ({ key, version }: NoteItem): boolean =>
    version !== WITHDRAWN && !items.some((item) => item.key === key && item.version === version);
  if (retried.some(isWithdrawn)) return undefined;
  const news = [...items, ...retractions(said, items), ...corrections(said, wanted.ended)].filter(
    ({ key, version }) => said.get(key)?.version !== version,
  );
  const newest = conversation.outlines.findLastIndex(({ role }) => role !== "system");
  const note = noteAt(newest, news, conversation);
  const notes = note ? [...base.notes, note] : base.notes;
  const call = Call.decide(withNotes(job, base.pins, notes), base.call);
  const opensEpoch = Boolean(call.overflow || call.cutSince(base.call));
  const isInvalid =
    (note && mustStayLast(newest, call)) || leavesUnseenThinking(call, base.pins.length + base.notes.length);
  return isInvalid && !opensEpoch ? undefined : { call, opensEpoch, pins: base.pins, notes, note };
}

/** The call with its pins, notes and summary placed anew. `outgrown` is an extension that needed a cut. */
function opening(job: Job, wanted: Wanted, known: ReadCall, outgrown?: Decision): Decision {
  const { log, read, base, prefixChanged } = known;
  const { pins, items } = wanted;
  const summary = log.summaryOf(read.logged)?.text ?? "";
  const note = noteAt(newestTurn(job.conversation), items, job.conversation);
  const notes = note ? [note] : [];
  const isSameJob = outgrown?.notes.length === 0 && !note && !summary && String(outgrown.pins) === String(pins);
  let call = isSameJob ? outgrown.call : Call.decide(withNotes(job, pins, notes, summary), base?.call);
  // Dropping old notes may have freed just enough, and then the next call would have to cut again.
  if (outgrown && base && !call.cutSince(base.call)) call = call.withCut("budget");
  else if (log.state.cutDue && !call.overflow) {
    const compacted = call.withCut("requested", call.plan.tokens + (call.plan.cut?.allowance ?? 0));
    if (!compacted.overflow && compacted.freeTokens > call.freeTokens) call = compacted;
  }
  if (prefixChanged || base || leavesUnseenThinking(call, pins.length + notes.length))
    call = call.withoutStaleThinking();
  return { call, opensEpoch: true, pins, notes, note };
}

/** The ways to make the call, the best first. Any but the first is tried only if the request would be refused otherwise. */
function* decisions(job: Job, wanted: Wanted, known: ReadCall): Generator<Decision> {
  const { log, base, prefixChanged } = known;
  const mayExtend = base && !prefixChanged && !log.state.cutDue && !wanted.quotesRemoved;
  const extended = mayExtend ? extension(job, wanted, base) : undefined;
  yield extended && !extended.opensEpoch ? extended : opening(job, wanted, known, extended);
  const needed = wanted.items.filter(({ optional }) => !optional);
  if (needed.length < wanted.items.length) yield opening(job, { ...wanted, items: needed }, known);
}

/** A decision that fits the calibrated budget. Its calibration has the scale that it used. */
export function decideCall(known: ReadCall, wanted: Wanted): MadeCall {
  const { job, log } = known;
  const { budget } = job.settings;
  const calibration = calibrationOf(log.state, job.conversation, budget);
  let refusal: HoldallError | undefined;
  for (const scale of new Set([calibration.scale, calibration.leastScale])) {
    const scaled = { ...job, settings: { ...job.settings, budget: Math.floor(budget / scale) } };
    for (const decision of decisions(scaled, wanted, known)) {
      refusal = decision.call.refusal;
      if (!refusal) return { ...known, ...decision, wanted, calibration: { ...calibration, scale } };
    }
  }
  if (!refusal || calibration.leastScale === 1) throw refusal;
  throw new HoldallError(refusal.code, `${refusal.message} Reported usage scaled the budget from ${budget}.`);
}
