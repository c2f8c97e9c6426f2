import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DIALECTS, FORMATS, isClaudes } from "../../../test/dialects.ts";
import { checkGuarantees } from "../../../test/guarantees.ts";
import { byCharacters, deepFreeze, play, runs, scripts, someOptions } from "../../../test/histories.ts";
import { withoutField } from "../../base/json/object.ts";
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

function packedUnlessTooSmall(input, options) {
  try {
    return pack(input, options);
  } catch (error) {
    if (error.code !== "BUDGET_TOO_SMALL") throw error;
  }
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

  test("they hold with any mix of options", async () => {
    let cuts = 0;
    const property = fc.asyncProperty(scripts(40), someOptions, async (script, options) => {
      cuts += await checkEveryCall(script, { ...base, ...options });
    });
    await fc.assert(property, runs(16));
    expect(cuts).toBeGreaterThan(16);
  });

  test("a process that saw no earlier call sends the same", async () => {
    let comparedAfterCut = 0;
    const property = fc.asyncProperty(scripts(30), someOptions, (script, given) =>
      play(format, script, (input, n) => {
        const options = { ...base, ...given, tokenizer: byCharacters };
        const warm = pack(input, options);
        if (n % 5 !== 4) return warm.request;
        // Nothing is remembered for a tokenizer that was never seen before.
        expect(pack(structuredClone(input), { ...options, tokenizer: (text) => byCharacters(text) })).toEqual(warm);
        comparedAfterCut += Number(warm.report.entries.some(({ fate }) => fate === "dropped"));
        return warm.request;
      }),
    );
    await fc.assert(property, runs(6));
    expect(comparedAfterCut).toBeGreaterThan(6);
  });

  test("under a tiny budget most calls are packed with the guarantees, and the rest are refused as too small", async () => {
    const outcomes = { fittedAlready: 0, packed: 0, refused: 0 };
    await fc.assert(
      fc.asyncProperty(scripts(25), fc.integer({ min: 800, max: 1500 }), (script, budget) => {
        const options = { ...base, budget };
        let previous;
        return play(
          format,
          // Signatures bind to a request that was sent, and a refused one never is.
          script.map((move) => ({ ...move, thinks: move.thinks && !isClaudes(format) })),
          async (input) => {
            const packed = packedUnlessTooSmall(input, options);
            if (packed) {
              const { request, report } = packed;
              // After a refusal there is no request to compare with, so a reported cut cannot be checked.
              const uncut = { ...withoutField(report, "cutReason"), cut: false };
              const call = { options, input, request, report: previous ? report : uncut, previous };
              await checkGuarantees(call, (ref) => recall(input, { ...base, ref }));
              outcomes[request === input ? "fittedAlready" : "packed"]++;
            } else outcomes.refused++;
            previous = packed?.request;
            return input;
          },
        );
      }),
      runs(6),
    );
    expect(outcomes.packed).toBeGreaterThan(outcomes.refused + outcomes.fittedAlready);
  });
});
