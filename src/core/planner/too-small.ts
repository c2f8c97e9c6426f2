import { HoldallError } from "../../base/errors.ts";
import type { Job } from "./job.ts";
import { excessOf, outlineOf, type Plan, taskOf } from "./plan.ts";

/** Says what cannot give way, largest first. `least` is the smallest plan that could be made. */
export function budgetTooSmall(least: Plan, job: Job): HoldallError {
  const { conversation, head, settings } = job;
  const { preamble, outlines, lead } = conversation;
  const withoutPins = outlines.slice(0, lead).reduce((sum, outline) => sum + outline.tokens, preamble.tokens);
  const parts = {
    "the system prompt": withoutPins - preamble.tools - conversation.meter.family.request,
    "tool definitions and output schema": preamble.tools,
    pins: head.tokens - withoutPins,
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
  return new HoldallError(
    "BUDGET_TOO_SMALL",
    `The budget is ${settings.budget} tokens, but what cannot be shortened takes ${needed}: ` +
      `${sizes.map(([name, tokens]) => `${name} ${tokens}`).join(", ")}. Raise the budget or make these smaller.`,
  );
}
