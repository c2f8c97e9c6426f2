import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DIALECTS, FORMATS } from "../../../test/dialects.ts";
import { checkGuarantees } from "../../../test/guarantees.ts";
import { byCharacters, deepFreeze, play, runs, scripts, someOptions } from "../../../test/histories.ts";
import { pack, recall } from "../index.ts";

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
      { ...runs(6), unbiased: true },
    ));

  test("they hold with any mix of options", () =>
    fc.assert(
      fc.asyncProperty(scripts(40), someOptions, async (script, options) => {
        await checkEveryCall(script, { ...base, ...options });
      }),
      runs(16),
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
      runs(6),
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
      runs(6),
    ));
});
