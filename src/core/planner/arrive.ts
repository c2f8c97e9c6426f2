import type { Piece } from "../formats/piece.ts";
import { type Conversation, outlineAt } from "../outline/conversation.ts";
import type { Job } from "./job.ts";
import { type OpenCall, outlineOf, type Plan, type Round, type Slot } from "./plan.ts";

/** Some agents send their environment and rules as user messages of their own, ahead of the request. */
const MAX_OPENING_MESSAGES = 3;

/** Whether the model was called with the first `length` entries: a run of its output starts there. */
export function isCallPoint(conversation: Conversation, length: number): boolean {
  if (conversation.outlines[length]?.role !== "model") return false;
  for (let index = length - 1; index >= conversation.lead; index--) {
    const { role, pieces } = outlineAt(conversation, index);
    // Items that only carry state also turn up inside a model's output.
    if (role !== "system" || pieces.some((piece) => piece.kind === "text")) return role !== "model";
  }
  return false;
}

/** The position of the call that a result answers: the first match in the latest round that has one. */
export function findCall(calls: readonly Pick<OpenCall, "id" | "name" | "round">[], result: Piece): number {
  const latest = calls.at(-1)?.round;
  const current = calls.findIndex((call) => call.id === result.id && call.round === latest);
  if (current >= 0) return current;
  const earlier = calls.findLastIndex((call) => call.id === result.id);
  // Gemini's ids are optional, on either side.
  return earlier >= 0 || !result.name
    ? earlier
    : calls.findIndex((call) => call.name === result.name && (call.id === call.name || result.id === result.name));
}

/** Gives up on ordinary calls made before `round`. Their results would no longer be valid. */
function expireCalls(plan: Plan, round: number): void {
  const expired = plan.openCalls.find((call) => !call.staysOpen && call.round < round);
  if (!expired) return;
  plan.unpaired ??= expired.entry;
  plan.openCalls = plan.openCalls.filter((call) => call.staysOpen || call.round >= round);
}

function tie(plan: Plan, round: Round, callRound: number): Round {
  const group = plan.rounds.findLast(({ start }) => start === callRound)?.group;
  if (group === undefined || group === round.group) return round;
  if (round.group !== round.start)
    plan.rounds = plan.rounds.map((other) => (other.group === round.group ? { ...other, group } : other));
  return { ...round, group };
}

function pairCalls(plan: Plan, job: Job, given: Round): Round {
  let round = given;
  expireCalls(plan, plan.rounds.at(-1)?.start ?? 0);
  for (const slot of round.slots) {
    const { pieces, speaks, restarts } = outlineOf(job, slot);
    if (restarts) round = { ...round, lasting: true };
    for (const piece of pieces) {
      const staysOpen = piece.staysOpen === true;
      if (piece.kind === "call")
        plan.openCalls.push({ id: piece.id, name: piece.name, entry: slot.index, round: round.start, staysOpen });
      if (piece.kind !== "result") continue;
      const position = findCall(plan.openCalls, piece);
      const call = plan.openCalls[position];
      if (call) {
        if (call.round !== round.start) round = tie(plan, round, call.round);
        plan.openCalls.splice(position, 1, ...(staysOpen ? [{ ...call, staysOpen }] : []));
      } else if (job.settings.hasServerState) round = { ...round, lasting: true };
      else plan.unpaired ??= slot.index;
    }
    if (speaks) expireCalls(plan, Number.POSITIVE_INFINITY);
  }
  return round;
}

/** Takes in the entries up to `length`, whole, as new rounds. */
export function arrive(plan: Plan, job: Job, length: number): void {
  const { window } = job.settings;
  const turnsNeeded = window && "turns" in window ? window.turns + 1 : 1;
  let slots: Slot[] = [];
  let spoken = false;
  const closeRound = (): void => {
    const start = slots[0]?.index;
    if (start !== undefined) {
      const round = pairCalls(plan, job, { start, slots, group: start });
      plan.rounds.push(round);
    }
    [slots, spoken] = [[], false];
  };

  for (let index = plan.length; index < length; index++) {
    const { speaks, tokens } = outlineAt(job.conversation, index);
    if ((speaks && spoken) || isCallPoint(job.conversation, index)) closeRound();
    slots.push({ index, tokens });
    plan.tokens += tokens;
    spoken ||= speaks;
    if (speaks && plan.turns.push(index) > turnsNeeded) plan.turns.shift();
  }
  closeRound();
  if (plan.length === plan.start) plan.opening = plan.rounds.slice(0, MAX_OPENING_MESSAGES);
  [plan.arrival, plan.length] = [plan.length, length];
}
