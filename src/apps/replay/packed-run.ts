// What `pack` returns on every call. Packing each prefix in turn would take time in the square of the length.
import { sizeOfEntry, startOf } from "../../core/outline/conversation.ts";
import { arrive } from "../../core/planner/arrive.ts";
import { decide } from "../../core/planner/decide.ts";
import type { Job } from "../../core/planner/job.ts";
import { emptyPlan, excessOf, isOpening, type Plan } from "../../core/planner/plan.ts";
import { type Rendered, render, sharedEntries } from "../../core/planner/render.ts";
import { Ledger } from "./ledger.ts";
import type { Recording } from "./recording.ts";
import type { ReplayedCall, Run } from "./run.ts";

function cacheUse(job: Job, now: Rendered, before: Plan, needed: number): Pick<ReplayedCall, "cached" | "cut"> {
  const earlier = render(before, job).entries;
  const shared = sharedEntries(now.entries, earlier);
  return {
    cached: now.entries.slice(shared).reduce((left, entry) => left - sizeOfEntry(job.conversation, entry), now.tokens),
    cut: shared < earlier.length ? { by: "budget", needed } : undefined,
  };
}

/** Where `pack` would refuse with `BUDGET_TOO_SMALL`, the call holds the least that could be sent. */
export function packedRun(recording: Recording, job: Job): Run {
  const ledger = new Ledger(recording, job);
  const { budget } = job.settings;
  let plan: Plan | undefined;
  let last: { plan: Plan; tokens: number; addedTokens: number } | undefined;

  for (const { length } of recording.calls) {
    // Arrivals are pushed on the same list, and a cut makes a new one.
    const [before, roundsBefore] = [last && { ...last.plan }, last?.plan.rounds.length];
    const start = startOf(job.conversation, length);
    if (plan?.start !== start) plan = emptyPlan(start);
    arrive(plan, job, length);
    const needed = budget + excessOf(plan, job);
    const sent = decide(plan, job) ?? plan;

    if (before && last?.plan === sent && before.cut === sent.cut) {
      for (const { slots } of sent.rounds.slice(roundsBefore)) for (const slot of slots) ledger.send(slot);
      const tokens = last.tokens + sent.tokens - before.tokens;
      ledger.endCall({ tokens, cached: last.tokens }, last.addedTokens);
      last.tokens = tokens;
      continue;
    }

    const rendered = render(sent, job);
    const { tokens, addedTokens } = rendered;
    const text = sent.cut?.digest;
    const after = sent.rounds.findLast((round) => isOpening(sent, round))?.slots.at(-1)?.index ?? start - 1;
    ledger.replace(
      sent.rounds.flatMap(({ slots }) => slots),
      text ? { text, after, tokens: addedTokens } : undefined,
    );
    const use: Pick<ReplayedCall, "cached" | "cut"> = !before
      ? { cached: 0 }
      : before.start === start
        ? cacheUse(job, rendered, { ...before, rounds: before.rounds.slice(0, roundsBefore) }, needed)
        : { cached: job.policy.systemTokens, cut: { by: "compaction" } };
    ledger.endCall({ tokens, ...use }, addedTokens);
    last = { plan: sent, tokens, addedTokens };
  }
  return ledger.run;
}
