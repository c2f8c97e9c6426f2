import { expect, test } from "vitest";
import { adviseBudget } from "./advice.ts";

const row = (budget, backedShare, cost, rest = {}) => ({
  policy: "holdall",
  budget,
  backedShare,
  backable: backedShare === null ? 0 : 1000,
  cost,
  totalTokens: 10 * budget,
  overflows: 0,
  ...rest,
});

test.each([
  [
    [row(2000, 0.7, 1), row(4000, 1, 2), row(8000, 1, 3)],
    "Choose a budget of 4,000. There Holdall backs 100.0% of next actions for $2.00, and no cheaper choice does as well. 2,000 costs $1.00, but backs only 70.0%. 8,000 costs more, $3.00, and backs 100.0%.",
  ],
  [[row(2000, 0.995, 1), row(4000, 1, 2)], /of 2,000\..*within a point of the best\. 4,000 costs more/],
  [[row(2000, 1, 3), row(4000, 1, 2)], /of 4,000\..* 2,000 costs more, \$3\.00/],
  [[row(2000, 1, 2), row(4000, 1, 2)], /of 2,000\..* 4,000 saves nothing\.$/],
  [
    [row(2000, 1, 1, { overflows: 3 }), row(4000, 0.9, 2)],
    /of 4,000\..*At 2,000, pack refuses 3 calls\. A budget above/,
  ],
  [[row(2000, 1, 1, { overflows: 3 }), row(4000, 1, 2, { overflows: 1 })], /Even so, pack refuses 1 call\./],
  [[row(2000, null, null), row(4000, null, null)], /of 2,000\..*only cost tells.*20,000 tokens\./],
  [
    [row(2000, 1, 1.5, { policy: "send-everything", peakTokens: 5000 }), row(2000, 1, 3), row(4000, 1, 2)],
    /room for 5,000 tokens, sending everything costs less: \$1\.50\.$/,
  ],
])("the advice names a budget and the reason: %#", (rows, text) => {
  expect(adviseBudget(rows).text).toMatch(text);
});

test("one budget needs no advice", () => {
  expect(adviseBudget([row(2000, 1, 1)])).toBeUndefined();
});
