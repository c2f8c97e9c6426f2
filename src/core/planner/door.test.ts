// The plans here are frozen, so a function that changes its argument throws.
import { describe, expect, test } from "vitest";
import { FORMATS } from "../../../test/dialects.ts";
import { chat, deepFreeze, toolLoop } from "../../../test/histories.ts";
import { readConversation, startOf } from "../outline/conversation.ts";
import { advance, createJob, emptyPlan, forceCut, render, withoutStaleThinking } from "./index.ts";

describe.each(FORMATS)("%s", (format) => {
  const jobOf = (request, options) => createJob(readConversation(request, { format }), options);
  const start = (job) => deepFreeze(emptyPlan(startOf(job.conversation)));

  test.each([
    ["cuts for the budget", (steps) => toolLoop(format, steps), { budget: 2500 }],
    ["capped results", (steps) => toolLoop(format, steps, 900), { budget: 2500, maxResultTokens: 300 }],
    ["a moving window", (turns) => chat(format, turns), { budget: 9000, window: { turns: 2 } }],
  ])("advance and render leave each plan alone, through %s", (_, history, options) => {
    let plan = start(jobOf(history(1), options));
    for (let calls = 1; calls <= 20; calls++) {
      const job = jobOf(history(calls), options);
      plan = deepFreeze(advance(plan, job).plan);
      expect(render(plan, job)).toEqual(render(advance(start(job), job).plan, job));
    }
    expect(plan.cut.serial).toBeGreaterThan(1);
  });

  test("so do a forced cut, a retry with less room, an overflow and the removal of thinking", () => {
    const request = toolLoop(format, 20);
    const job = jobOf(request, { budget: 4000 });
    const plan = deepFreeze(advance(start(job), job).plan);
    const before = render(plan, job);

    const forced = deepFreeze(forceCut(plan, job, "requested", 1000).plan);
    expect(forced.cut).toMatchObject({ serial: plan.cut.serial + 1, reason: "requested" });
    expect(render(forced, job).tokens).toBeLessThan(before.tokens);
    expect(advance(plan, jobOf(request, { budget: before.tokens - 300 })).plan.cut.serial).toBe(plan.cut.serial + 1);
    expect(advance(plan, jobOf(request, { budget: 10 })).overflow).toBeDefined();
    expect(withoutStaleThinking(plan, job)).not.toBe(plan);
    expect(render(plan, job)).toEqual(before);
  });
});
