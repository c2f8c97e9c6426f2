import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DIALECTS, FORMATS } from "../../test/dialects.ts";
import { checkGuarantees } from "../../test/guarantees.ts";
import { deepFreeze, play, scripts } from "../../test/histories.ts";
import { pack, recall } from "../index.ts";

// HOLDALL_SEED and HOLDALL_RUNS widen the search.
const RUNS = {
  seed: Number(process.env.HOLDALL_SEED ?? 1),
  numRuns: Number(process.env.HOLDALL_RUNS ?? 8),
  endOnFailure: true,
};
const byCharacters = (text) => text.length / 3;

const someOptions = fc.record(
  {
    budget: fc.integer({ min: 3600, max: 6000 }),
    pins: fc.constant(["Deploy key: dk_live_7Qx2", "Answer in French."]),
    digest: fc.constantFrom("message", "pair", false),
    window: fc.oneof(
      fc.constant(undefined),
      fc.record({ turns: fc.integer({ min: 1, max: 6 }) }),
      fc.record({ entries: fc.integer({ min: 1, max: 20 }) }),
    ),
    maxResultTokens: fc.integer({ min: 1, max: 2000 }),
    tokenizer: fc.constant(byCharacters),
  },
  { requiredKeys: ["budget"] },
);

/** Checks every call of a conversation, and returns the number of cuts. */
async function checkEveryCall(script, options) {
  const { format, model, tokenizer } = options;
  let [previous, cuts] = [undefined, 0];
  await play(format, script, async (input) => {
    const { request, report } = pack(deepFreeze(input), options);
    await checkGuarantees({ options, input, request, report, previous }, (ref) =>
      recall(input, { format, model, tokenizer, ref }),
    );
    cuts += Number(report.cut);
    previous = request;
    return request;
  });
  return cuts;
}

describe.each(FORMATS)("%s", (format) => {
  const base = { format, model: DIALECTS[format].model };

  test("the six guarantees hold on every call, through at least three cuts", () =>
    fc.assert(
      fc.asyncProperty(scripts(60), fc.integer({ min: 3600, max: 5000 }), async (script, budget) => {
        expect(await checkEveryCall(script, { ...base, budget })).toBeGreaterThanOrEqual(3);
      }),
      { ...RUNS, unbiased: true },
    ));

  test("they hold with any mix of options", () =>
    fc.assert(
      fc.asyncProperty(scripts(40), someOptions, async (script, options) => {
        await checkEveryCall(script, { ...base, ...options });
      }),
      { ...RUNS, numRuns: 2 * RUNS.numRuns },
    ));

  test("a process that saw no earlier call sends the same", () =>
    fc.assert(
      fc.asyncProperty(scripts(30), someOptions, (script, given) =>
        play(format, script, (input, n) => {
          const options = { ...base, ...given, tokenizer: byCharacters };
          const warm = pack(input, options);
          // Nothing is remembered for a tokenizer that was never seen before.
          if (n % 5 === 4)
            expect(pack(structuredClone(input), { ...options, tokenizer: (text) => byCharacters(text) })).toEqual(warm);
          return warm.request;
        }),
      ),
      RUNS,
    ));

  test("under a tiny budget a call keeps the guarantees or is refused as too small", () =>
    fc.assert(
      fc.asyncProperty(scripts(25), fc.integer({ min: 800, max: 1500 }), (script, budget) => {
        const options = { ...base, budget };
        let previous;
        return play(
          format,
          // Signatures bind to a request that was sent, and a refused one never is.
          script.map((move) => ({ ...move, thinks: move.thinks && format !== "anthropic" })),
          async (input) => {
            try {
              const { request, report } = pack(input, options);
              const call = { options, input, request, report: previous ? report : { ...report, cut: false }, previous };
              await checkGuarantees(call, (ref) => recall(input, { ...base, ref }));
              previous = request;
            } catch (error) {
              if (error.code !== "BUDGET_TOO_SMALL") throw error;
              previous = undefined;
            }
            return input;
          },
        );
      }),
      RUNS,
    ));
});
