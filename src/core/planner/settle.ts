// In a small room, tokens that are set aside and never used bring on cuts that were not needed.
import { noteTokens } from "./bring-back.ts";
import type { Job } from "./job.ts";
import { type Draft, setRounds } from "./plan.ts";
import { digestOf, digestTokens, returnedNotes } from "./quotes.ts";
import { SETTLED } from "./tuning.ts";

/** Writing every past digest would make a long history slow to plan, so only the start of one in a small room is settled. */
export const isSettled = (plan: Draft, { settings }: Job): boolean =>
  settings.budget - settings.fixedTokens <= SETTLED.room && plan.length - plan.start <= SETTLED.entries;

/** Writes this call's digest or note at once, and gives back the tokens that it does not need. */
export function settle(plan: Draft, job: Job): void {
  if (plan.cut?.at === plan.length && plan.cut.digest === undefined) {
    const digest = digestOf(plan, job);
    plan.cut = { ...plan.cut, digest, allowance: digest ? digestTokens(job, digest) : 0 };
  }
  const round = plan.rounds.at(-1);
  if (!round?.returned || round.returned.text !== undefined) return;
  const text = returnedNotes(plan, job).get(round) ?? "";
  const tokens = Math.min(round.returned.tokens, noteTokens(job, text));
  setRounds(plan, plan.rounds.with(-1, { ...round, returned: { ...round.returned, text, tokens } }));
}
