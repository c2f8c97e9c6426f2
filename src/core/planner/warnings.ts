// What a call tells its caller beside the report: the warnings, or why it cannot fit.

import { HoldallError } from "../../base/errors.ts";
import type { Warning } from "../../base/warnings.ts";
import { NO_LIMIT } from "../options/budget.ts";
import { headTokensOf, pairingOf } from "../outline/conversation.ts";
import type { Job } from "./job.ts";
import { excessOf, loadedBy, outlineOf, type Plan, type Slot, slotAt, taskOf } from "./plan.ts";
import { heldTest, holds, isMessage } from "./round.ts";

const isDropped = (plan: Plan, index: number): boolean =>
  index >= plan.start && index < plan.length && !slotAt(plan, index);

/** The first entry that `keep` holds and that is not sent whole, or -1. Losing invalid thinking does not count. */
function firstLostKept(plan: Plan, job: Job): number {
  if (job.held.size === 0 && job.heldUntil.size === 0) return -1;
  const held = [...job.held, ...job.heldUntil.keys()].sort((a, b) => a - b);
  const dropped = held.find((index) => holds(plan, job, index) && isDropped(plan, index));
  if (dropped !== undefined) return dropped;
  const lostText = (slot: Slot): boolean =>
    outlineOf(job, slot).pieces.some(
      (piece, i) => piece.kind !== "reasoning" && (slot.edits?.[i]?.to ?? piece.text) !== piece.text,
    );
  for (const round of plan.rounds) {
    const slot = round.slots.some(({ edits }) => edits)
      ? round.slots.filter(heldTest(plan, job, round)).find(lostText)
      : undefined;
    if (slot) return slot.index;
  }
  return -1;
}

/** The last entry whose thinking was removed or dropped with it, or -1. */
function lastLostThinking(plan: Plan, job: Job): number {
  const { outlines } = job.conversation;
  const edited = plan.rounds
    .flatMap((round) => round.slots)
    .findLast((slot) => slot.edits && outlineOf(job, slot).pieces.some((piece) => piece.kind === "reasoning"));
  const end = plan.cut?.at ?? 0;
  const beforeCut = outlines.findLastIndex(
    ({ pieces }, index) =>
      index < end && index >= plan.start && pieces.some((piece) => piece.kind === "reasoning" && !piece.locked),
  );
  const removed = edited && Object.values(edited.edits ?? {}).some(({ to }) => to === null);
  return Math.max(beforeCut, removed ? edited.index : -1);
}

/** The first entry with a call or result that lacks its other half, or -1. The server may hold a result's call. */
function firstUnpaired(plan: Plan, { conversation, settings }: Job): number {
  const { expired, orphans } = pairingOf(conversation);
  const indexes = [...expired.map(({ index }) => index), ...(settings.hasServerState ? [] : orphans)];
  return indexes.sort((a, b) => a - b).find((index) => index >= plan.start && index < plan.length) ?? -1;
}

/** The index of the user's newest message if any of it is left out, or -1. */
function shortenedRequest(plan: Plan, job: Job): number {
  const slot = slotAt(plan, taskOf(plan));
  const isShortened =
    slot && outlineOf(job, slot).pieces.some((piece, i) => slot.edits?.[i] && isMessage(job, piece, slot));
  return isShortened ? slot.index : -1;
}

/** These follow the place of an entry. */
const OF_ENTRY = {
  ALREADY_PACKED:
    "holds a stub or digest from an earlier packing. Keep your full history, and pack that on every call.",
  UNPAIRED_CALL:
    "holds a tool call without its result, or a result without its call. The provider may refuse it; add the missing half.",
  KEEP_OVERFLOW:
    "was to be kept, but the kept steps do not all fit, so the oldest gave way. Keep less or raise the budget.",
  MESSAGE_SHORTENED:
    "is the user's newest message and did not fit, so parts of it were left out. Raise the budget to send all of it.",
  UNKNOWN_COST:
    "holds a file, encrypted reasoning or stored item whose cost the request does not reveal. It is estimated high.",
  THINKING_REMOVED:
    "and earlier entries lost their thinking, which this model accepts only under the prefix that the last cut changed.",
};
const OF_REQUEST = {
  UNKNOWN_MODEL: "The model's window is not known, so only cost decides the cuts. Set room to bound the history.",
  UNKNOWN_COST:
    "A built-in tool, a schema or a stored prompt has a cost that the request does not reveal. It is estimated high.",
};

export function warningsOf(plan: Plan, job: Job): Warning[] {
  const { envelope, preamble, meter, marked } = job.conversation;
  const { settings, carrier, toolRules } = job;
  const warnings: Warning[] = [];
  const warn = (code: keyof typeof OF_REQUEST): number => warnings.push({ code, message: OF_REQUEST[code] });
  const warnAt = (index: number, code: keyof typeof OF_ENTRY): void => {
    if (index >= 0) warnings.push({ code, message: `${envelope.place}[${index}] ${OF_ENTRY[code]}` });
  };

  if (settings.auto && settings.budget === NO_LIMIT && carrier.mostTokens === undefined) warn("UNKNOWN_MODEL");
  for (const name of toolRules.unmatched()) {
    const message = `toolRules has a rule for ${JSON.stringify(name.slice(0, 64))}, which matches none of the request's tools. Check its spelling; a * stands for any part of a name.`;
    warnings.push({ code: "UNKNOWN_TOOL", message });
  }
  if (envelope.serverState) {
    const message = `${envelope.serverState} refers to context on the server, which is not counted. The budget covers only what this request holds.`;
    warnings.push({ code: "SERVER_STATE", message });
  }
  warnAt(marked.packed[0] ?? -1, "ALREADY_PACKED");
  warnAt(firstUnpaired(plan, job), "UNPAIRED_CALL");
  warnAt(firstLostKept(plan, job), "KEEP_OVERFLOW");
  if (settings.shortensRequest) warnAt(shortenedRequest(plan, job), "MESSAGE_SHORTENED");
  const guess = marked.unknown.find((index) => !isDropped(plan, index)) ?? -1;
  warnAt(guess, "UNKNOWN_COST");
  if (guess < 0 && preamble.unknown) warn("UNKNOWN_COST");
  if (meter.family.bindsThinking) warnAt(lastLostThinking(plan, job), "THINKING_REMOVED");
  return warnings;
}

/** Says what cannot give way, largest first. `least` is the smallest plan that could be made. */
export function budgetTooSmall(least: Plan, job: Job): HoldallError {
  const { conversation, head, settings } = job;
  const { preamble } = conversation;
  const withoutPins = headTokensOf(conversation);
  const saved = job.tools?.offer.savedTokens ?? 0;
  const tools = preamble.tools - saved + (loadedBy(least, job)?.tokens ?? 0);
  const parts = {
    "the system prompt": withoutPins - preamble.tools - conversation.meter.family.request,
    "tool definitions and output schema": tools,
    pins: head.tokens + saved - withoutPins,
    "the newest user message": 0,
    "signed or open steps and stubs of the newest results": 0,
  };
  for (const slot of least.rounds.flatMap((round) => round.slots)) {
    if (outlineOf(job, slot).role === "system") parts["the system prompt"] += slot.tokens;
    else if (slot.index === taskOf(least)) parts["the newest user message"] += slot.tokens;
    else parts["signed or open steps and stubs of the newest results"] += slot.tokens;
  }
  const sizes = Object.entries(parts)
    .filter(([, tokens]) => tokens > 0)
    .sort((a, b) => b[1] - a[1]);
  const needed = settings.budget + excessOf(least, job);
  const advice = job.tools
    ? " The tools option has left out what it can: shorten its always list, or set tools.budget."
    : " With the tools option, or --tools, only the tools that the model looks up are sent.";
  const isDueToTools = needed - tools < settings.budget && tools > needed / 4 && preamble.ofTool.size > 1;
  return new HoldallError(
    "BUDGET_TOO_SMALL",
    `The budget is ${settings.budget} tokens, but what cannot be shortened takes ${needed}: ` +
      `${sizes.map(([name, tokens]) => `${name} ${tokens}`).join(", ")}. Raise the budget or make these smaller.${isDueToTools ? advice : ""}`,
  );
}
