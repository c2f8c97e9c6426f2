import { outlineAt, pairingOf } from "../outline/conversation.ts";
import type { SizedPiece } from "../outline/outline.ts";
import { opensTurn } from "../outline/turns.ts";
import { fade, horizonOf, mayFade } from "./fade.ts";
import type { Job } from "./job.ts";
import { type Draft, outlineOf, type Round, type Slot } from "./plan.ts";

/** Some agents send their environment and rules as user messages of their own, ahead of the request. */
const MAX_OPENING_MESSAGES = 3;

/** Puts a round in the group of the earlier round that holds the entry at `callIndex`. */
function tie(plan: Draft, round: Round, callIndex: number): Round {
  const group = plan.rounds.findLast(({ start }) => start <= callIndex)?.group;
  if (group === undefined || group === round.group) return round;
  if (round.group !== round.start)
    plan.rounds = plan.rounds.map((other) => (other.group === round.group ? { ...other, group } : other));
  return { ...round, group };
}

function addRound(plan: Draft, job: Job, slots: Slot[]): void {
  const start = slots[0]?.index;
  if (start === undefined) return;
  const { calls } = pairingOf(job.conversation);
  // A list that grew by `push` has spare room, which would be most of a cached plan.
  let round: Round = { start, slots: slots.slice(), group: start };
  for (const slot of slots) {
    const { pieces } = outlineOf(job, slot);
    for (let position = 0; position < pieces.length; position++) {
      const { kind, restarts } = pieces[position] as SizedPiece;
      const call = calls[slot.index]?.[position];
      const answersServer = kind === "result" && !call && job.settings.hasServerState;
      // The entries that the provider ignores are still sent, and a call among them needs its result.
      const answersIgnored = call !== undefined && call.index < plan.start;
      if ((restarts && slot.index === plan.start) || answersServer || answersIgnored)
        round = { ...round, lasting: true };
      if (call && call.index < start && call.closedAt >= slot.index) round = tie(plan, round, call.index);
    }
  }
  plan.rounds.push(round);
}

/** Takes in the entries of one call, up to `length`, whole. Each user message ends a round. */
export function arrive(plan: Draft, job: Job, length: number): void {
  const { window } = job.settings;
  const turnsNeeded = window && "turns" in window ? window.turns + 1 : 1;
  const horizon = mayFade(job) ? horizonOf(plan, job) : undefined;
  let slots: Slot[] = [];
  for (let index = plan.length; index < length; index++) {
    const { speaks, tokens } = outlineAt(job.conversation, index);
    if (speaks && slots.some((slot) => outlineOf(job, slot).speaks)) {
      addRound(plan, job, slots);
      slots = [];
    }
    slots.push({ index, tokens });
    plan.tokens += tokens;
    if (speaks && (plan.turns.length === 0 || opensTurn(job.conversation, index)))
      plan.turns = [...plan.turns, index].slice(-turnsNeeded);
  }
  addRound(plan, job, slots);
  if (plan.length === plan.start) plan.opening = plan.rounds.slice(0, MAX_OPENING_MESSAGES);
  plan.arrival = plan.length;
  plan.length = length;
  if (horizon) fade(plan, job, horizon);
}
