import { describe, expect, test } from "vitest";
import { codesOf, testEngine } from "../../../../test/engines.ts";
import { chat, toolLoop } from "../../../../test/histories.ts";
import { tokensRead } from "../../../../test/provider-reading.ts";

const sessionWith = async (options) => (await testEngine()).session({ user: "u", id: "s", ...options });

describe("usage beside a hosted tool", () => {
  const WEB_SEARCH = { type: "web_search_20250305", name: "web_search" };
  const doubled = (tokens) => ({ input_tokens: 2 * tokens });
  const itemised = (tokens) => ({ input_tokens: 9 * tokens, iterations: [{ type: "message", ...doubled(tokens) }] });

  test.each([
    ["may be a sum, and is ignored", WEB_SEARCH, doubled, 1],
    ["is believed if it lists its rounds", WEB_SEARCH, itemised, 2],
    ["is believed if it is below the count", WEB_SEARCH, (tokens) => ({ input_tokens: 0.9 * tokens }), 0.9],
    ["is believed if the caller runs the tool", { type: "bash_20250124", name: "bash" }, doubled, 2],
  ])("%s", async (_, tool, usageOf, scale) => {
    const session = await sessionWith({ format: "anthropic", budget: 20_000 });
    const request = { ...chat("anthropic", 20), tools: [tool] };
    const { report } = await session.prepare(request);
    await session.append([], { usage: usageOf(report.tokens.after) });
    const again = await session.prepare(request);
    expect(again.report.tokens.after / report.tokens.after).toBeCloseTo(scale, 2);
    expect(codesOf(again)).not.toContain("USAGE_MISMATCH");
  });
});

describe("a local server", () => {
  const format = "openai-chat";

  /** For each call: the prompt's true size, and whether its report warned. */
  async function run(reportedOf, steps, words) {
    const session = await sessionWith({ format, model: "llama3.2", budget: 3000 });
    const calls = [];
    for (const step of steps) {
      const prepared = await session.prepare(toolLoop(format, step, words));
      const tokens = tokensRead(format, prepared.request);
      await session.append([], { usage: { prompt_tokens: reportedOf(tokens) } });
      calls.push({ tokens, isWarned: codesOf(prepared).includes("USAGE_MISMATCH") });
    }
    return calls;
  }
  const from = (first, count) => Array.from({ length: count }, (_, i) => first + i);

  test.each([
    ["to its window", (tokens) => Math.min(tokens, 2048), from(1, 24), 200],
    ["to its window, in small steps", (tokens) => Math.min(tokens, 2048), from(36, 24), 30],
    ["to half of its window", (tokens) => (tokens > 2048 ? 1300 : tokens), from(1, 24), 200],
    ["from the first call on", (tokens) => Math.min(tokens, 1800), from(9, 16), 200],
  ])("that cuts prompts %s gives a warning, and never gets a larger prompt", async (_, reportedOf, steps, words) => {
    const calls = await run(reportedOf, steps, words);
    const firstCut = calls.findIndex(({ tokens }) => reportedOf(tokens) < tokens);
    expect(calls.findIndex(({ isWarned }) => isWarned)).toBeGreaterThan(firstCut);
    expect(Math.max(...calls.map(({ tokens }) => tokens))).toBeLessThanOrEqual(3000);
  });

  test("that reads all gives no warning, and its lower figures are believed", async () => {
    const largest = (calls) => Math.max(...calls.map(({ tokens }) => tokens));
    const calls = await run((tokens) => tokens, from(1, 24), 200);
    expect(calls.filter(({ isWarned }) => isWarned)).toEqual([]);
    expect(largest(calls)).toBeGreaterThan(largest(await run(() => 0, from(1, 24), 200)));
  });
});
