import { firstPast } from "../../base/lists.ts";
import type { Edit } from "../formats/index.ts";
import { outlineAt } from "../outline/conversation.ts";
import type { Outline } from "../outline/outline.ts";
import type { Loaded } from "../tools/loading.ts";
import type { Job } from "./job.ts";

/** An entry that is being sent. Entries without a slot are dropped. */
export interface Slot {
  readonly index: number;
  /** Its size after the edits. */
  readonly tokens: number;
  /** By the position of the piece in the entry. */
  readonly edits?: Readonly<Record<number, { to: Edit; tokens: number }>>;
  /** `tokens` leaves out what the provider no longer shows of it. */
  readonly isFaded?: boolean | undefined;
}

/** Like a digest, what comes back is written only when it is rendered, and decisions know only what is set aside for it. */
export interface Returned {
  readonly tokens: number;
  /** How many entries arrived in its call. They end with its round. */
  readonly arrived: number;
  /** The note of a stored call, as it was sent. */
  readonly text?: string;
}

/**
 * A step and the user message that follows it; either may be absent. A round starts with the model and
 * ends with the user's side, so any selection of rounds still alternates and splits no call from its result.
 */
export interface Round {
  /** The index of its first entry in the full history. */
  readonly start: number;
  readonly slots: readonly Slot[];
  /** Rounds with the same group are dropped together: one of them answers a call made in another. */
  readonly group: number;
  /** The provider needs it for state that it keeps itself, so it is never dropped. */
  readonly lasting?: boolean;
  /** What came back with it, because it named something that had been cut. The next cut takes this away again. */
  readonly returned?: Returned | undefined;
}

/** Why a plan stopped extending the one before. `compaction` is the provider's own. */
export type CutReason = "budget" | "cost" | "window" | "requested" | "compaction" | "media" | "tools";

/** What a cut would cost and what the lack of one has cost, both in uncached input tokens. */
export interface Reckoning {
  /** What the calls since the last cut, this one included, pay for tokens that a cut would have dropped. */
  spent: number;
  /** Writing the cache anew, and a detour for something that was dropped. */
  price: number;
}

export interface Cut {
  /** One more than that of the cut before. Two plans of a conversation share an epoch exactly when they share this. */
  readonly serial: number;
  readonly reason: CutReason;
  /** The length of the history when it was made. */
  readonly at: number;
  /** The tokens set aside for the digest. Decisions use this figure, so past digests need not be written. */
  readonly allowance: number;
  /** The digest of a stored cut, as it was sent. Any other is written when it is first rendered. */
  readonly digest?: string;
  /** Why `auto` made it. It is not stored. */
  readonly reckoning?: Reckoning | undefined;
}

/** What is sent for the first `length` entries. It is plain data, and only the planner makes or changes one. */
export interface Plan {
  /** Where the conversation starts, after the system entries and anything the provider ignores. */
  readonly start: number;
  readonly length: number;
  /** The length at the call before this one. Later entries have not been sent yet. */
  readonly arrival: number;
  readonly rounds: readonly Round[];
  /** The sum over all slots. */
  readonly tokens: number;
  /** The first user message as it arrived. Each cut starts from this, so pressure on one call does no lasting harm. */
  readonly opening: readonly Round[];
  /** The indexes of the latest user messages, as many as the window needs. */
  readonly turns: readonly number[];
  readonly cut?: Cut | undefined;
  /** Some entry is not sent as it was, so there may be something to bring back. */
  readonly isEdited: boolean;
  /** Under `auto`, the agent has been seen to need the text of an earlier result. */
  readonly reachesBack?: boolean | undefined;
}

/** A plan that the planner is working on. New rounds are pushed on its list; any other change makes a new list. */
export type Draft = { -readonly [Field in keyof Plan]: Field extends "rounds" ? Round[] : Plan[Field] };

export function emptyPlan(start: number): Draft {
  return { start, length: start, arrival: start, rounds: [], tokens: 0, opening: [], turns: [], isEdited: false };
}

export const draftOf = (plan: Plan): Draft => ({ ...plan, rounds: [...plan.rounds] });

export function nextCut(plan: Plan, reason: CutReason, allowance: number): Cut {
  return { serial: (plan.cut?.serial ?? 0) + 1, reason, at: plan.length, allowance };
}

export function tokensOf(round: Round): number {
  return round.slots.reduce((sum, slot) => sum + slot.tokens, round.returned?.tokens ?? 0);
}

export const totalOf = (rounds: readonly Round[]): number => rounds.reduce((sum, round) => sum + tokensOf(round), 0);

export function setRounds(plan: Draft, rounds: readonly Round[]): void {
  plan.rounds = rounds.filter((round) => round.slots.length > 0);
  plan.isEdited = rounds.some(({ slots }) => slots.some(({ edits }) => edits));
  plan.tokens = totalOf(rounds);
}

export const changeRounds = (plan: Draft, change: (round: Round) => Round): void =>
  setRounds(plan, plan.rounds.map(change));

export function outlineOf(job: Job, slot: Slot): Outline {
  return outlineAt(job.conversation, slot.index);
}

export function slotAt({ rounds }: Plan, index: number): Slot | undefined {
  return rounds[firstPast(rounds, ({ start }) => start > index) - 1]?.slots.find((slot) => slot.index === index);
}

/** The index of the newest user message, or -1. */
export function taskOf(plan: Pick<Plan, "turns">): number {
  return plan.turns.at(-1) ?? -1;
}

export function isOpening(plan: Plan, round: Round): boolean {
  return plan.opening.some(({ start }) => start === round.start);
}

/** Whether cuts have left a model's output first. */
export function needsLeadIn(plan: Plan, job: Job): boolean {
  for (const round of plan.rounds) {
    const first = round.slots.find((slot) => outlineOf(job, slot).role !== "system");
    if (first) return first.index > plan.start && outlineOf(job, first).role === "model";
  }
  return false;
}

export const loadedBy = (plan: Plan, { tools }: Job): Loaded | undefined =>
  tools?.loadedAt(plan.cut?.at ?? 0, plan.start, plan.length);

/** How far the plan is over budget, counting the digest at its full allowance. Negative when there is room. */
export function excessOf(plan: Plan, job: Job): number {
  const { budget, fixedTokens, leadInTokens, reminderTokens } = job.settings;
  const added = plan.cut ? Math.max(plan.cut.allowance, needsLeadIn(plan, job) ? leadInTokens : 0) + reminderTokens : 0;
  return fixedTokens + (loadedBy(plan, job)?.tokens ?? 0) + plan.tokens + added - budget;
}

export const fits = (plan: Plan, job: Job): boolean => excessOf(plan, job) <= 0;
