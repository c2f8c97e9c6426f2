import { cacheUseOf } from "../../core/formats/index.ts";
import { cacheLifetime, costOf, detourCost, pricesOf } from "../../core/models/prices.ts";
import { modelWindow } from "../../core/models/window.ts";
import { CARRIER, knownBudget, NO_LIMIT } from "../../core/options/budget.ts";
import type { PackOptions } from "../../core/options/pack-options.ts";
import { totalTokens } from "../../core/outline/turns.ts";
import { createJob, type Job, usageOf } from "../../core/planner/index.ts";
import { lacksAnything } from "./needs.ts";
import { packedRun } from "./packed-run.ts";
import type { Recording } from "./recording.ts";
import { type Budget, POLICIES, type Policy, type Run } from "./run.ts";
import { type Bill, type Totals, totalsOf, withBillShares } from "./totals.ts";
import { trimmedRun } from "./trimmed-run.ts";

export interface Result extends Run, Bill {
  totals: Totals;
  /** The budget in tokens. That of `auto` is what the model's window allows. */
  limit: number;
}

export type ReplayOptions = Pick<PackOptions, "dense" | "oversize" | "toolRules" | "tools" | "cache">;

/** The largest request that the provider would have taken. */
function windowOf({ conversation: { envelope, model = "" }, logged }: Recording): number {
  const known = envelope.ownWindow ? envelope.ownWindow.tokens : modelWindow(model)?.inputCap;
  return Math.max(known ?? Number.POSITIVE_INFINITY, logged.largestPrompt ?? 0);
}

const HISTORY_SHARES = [0.25, 0.5];
const LEAST_ROOM = 1000;

/** Round budgets that leave room for a quarter and for half of the history, within the model's window. */
export function suggestBudgets({ conversation, pins, unsaved }: Recording): number[] {
  const policy = createJob(conversation, { pins, budget: NO_LIMIT }).head.tokens + unsaved;
  const limit = knownBudget({}, conversation.model, conversation.envelope) ?? Number.POSITIVE_INFINITY;
  const history = Math.min(totalTokens(conversation) + unsaved, 2 * limit) - policy;
  return HISTORY_SHARES.map((share) =>
    Math.min(limit, Number((policy + Math.max(LEAST_ROOM, history * share)).toPrecision(2))),
  );
}

function jobOf(recording: Recording, options: Partial<PackOptions>): Job {
  const { conversation, pins, unsaved } = recording;
  const carrier = { mostTokens: Math.min(windowOf(recording), NO_LIMIT) };
  const { head, settings, ...job } = createJob(conversation, { ...options, pins, [CARRIER]: carrier });
  return {
    ...job,
    head: { ...head, tokens: head.tokens + unsaved, systemTokens: head.systemTokens + unsaved },
    settings: { ...settings, fixedTokens: settings.fixedTokens + unsaved },
  };
}

/** Replays a recording under every policy at one budget. But for `cache`, `options` apply to Holdall's alone. */
export function compare(recording: Recording, budget: Budget, { cache, ...options }: ReplayOptions = {}): Result[] {
  const { conversation, logged } = recording;
  const { wire, body, model } = conversation;
  const window = windowOf(recording);
  const prices = pricesOf(model);
  // Every policy is taken to have the markers that its provider needs.
  const marking = logged.marksAnHour ? ({ ttl: "1h" } as const) : cache || true;
  const cacheUse = cacheUseOf(wire, body, conversation.entries, model, marking);
  const pauses = recording.calls.filter(({ idle }) => idle > cacheLifetime(model, cacheUse === "hour"));
  const coldAt = new Set(pauses.map(({ length }) => length));
  const job = { ...jobOf(recording, { ...options, budget, cache: marking }), coldAt };
  const withAllTools = job.tools ? jobOf(recording, { budget: job.settings.budget }) : job;
  const limit = budget === "auto" ? job.settings.budget : budget;

  function billOf({ calls }: Run, policy: Policy): Bill {
    // What an agent's own summary would have backed is not known, so Holdall gains nothing from its losses.
    const isCharged = policy !== "send-everything";
    const detours = calls.map((call) => (isCharged && lacksAnything(call) ? detourCost(prices, call.tokens) : 0));
    const costs = calls.map(
      ({ tokens, cached }, n) =>
        costOf(prices, usageOf(cacheUse, Math.min(tokens, window), cached)) + (detours[n] ?? 0),
    );
    return { costs, detours, dollars: prices.dollars };
  }

  const results = POLICIES.map((policy) => {
    const run = policy === "holdall" ? packedRun(recording, job) : trimmedRun(recording, withAllTools, policy, window);
    for (const [n, call] of run.calls.entries())
      if (coldAt.has(recording.calls[n]?.length ?? 0)) Object.assign(call, { cached: 0, isCold: true });
    const bill = billOf(run, policy);
    return { ...run, ...bill, limit, totals: totalsOf({ policy, budget, limit }, run.calls, recording.calls, bill) };
  });
  const table = withBillShares(results.map(({ totals }) => totals));
  return results.map((result, row) => ({ ...result, totals: table[row] as Totals }));
}
