import { grouped } from "../../../../base/text/grouped.ts";
import type { Layer } from "../../../../core/planner/index.ts";
import { dollars } from "../../columns.ts";
import type { Result } from "../../compare.ts";
import { POLICY_NAMES, type Policy } from "../../run.ts";
import { colour, type Drawing, type Series } from "./call-chart.ts";

/** From the bottom of the stack, in the order in which the window is filled. */
const LAYER_COLOURS: Record<Layer, string> = {
  policy: "grey",
  task: "orange",
  facts: "green",
  memory: "pink",
  history: "blue",
};

const POLICY_LINES: Record<Policy, [colour: string, dashes: number[]]> = {
  "send-everything": ["grey", [2, 3]],
  "sliding-window": ["orange", [8, 4]],
  "selective-preservation": ["pink", [10, 3, 2, 3]],
  holdall: ["accent", []],
};

export function tokensDrawing({ calls, totals }: Result, from: number, to: number): Drawing {
  const shown = calls.slice(from, to).map((call, n) => ({ ...call, x: from + n + 1 }));
  const layers = Object.entries(LAYER_COLOURS).map(
    ([layer, name], i): Series => ({
      label: layer,
      data: shown.map(({ x, layers }) => ({ x, y: layers[layer as Layer] })),
      backgroundColor: colour(name),
      borderWidth: 0,
      fill: i === 0 ? "origin" : "-1",
      stepped: "middle",
      pointStyle: "rect",
      order: 1,
    }),
  );
  const budget: Series = {
    label: "budget",
    data: shown.map(({ x }) => ({ x, y: totals.budget })),
    borderColor: colour("bad"),
    borderDash: [6, 4],
    borderWidth: 1.5,
    pointStyle: "line",
    stack: "budget",
  };
  const cuts: Series = {
    label: "cut",
    data: shown.filter(({ cut }) => cut).map(({ x, tokens }) => ({ x, y: tokens })),
    backgroundColor: colour("text"),
    borderWidth: 0,
    showLine: false,
    pointStyle: "triangle",
    pointRadius: shown.length > 500 ? 2 : 5,
    pointHoverRadius: 6,
    clip: false,
    stack: "cuts",
  };
  return { series: [...layers, budget, cuts], range: [from + 1, to], stacked: true, format: grouped };
}

/** Where the model has no known price, it adds up tokens instead. */
export function costDrawing(results: readonly Result[]): Drawing {
  const series = results.map(({ calls, costs, totals: { policy } }): Series => {
    const [name, borderDash] = POLICY_LINES[policy];
    const data: Series["data"] = [];
    for (const [n, { tokens }] of calls.entries())
      data.push({ x: n + 1, y: (data.at(-1)?.y ?? 0) + (costs?.[n] ?? tokens) });
    const line = colour(name);
    return {
      label: POLICY_NAMES[policy],
      data,
      borderColor: line,
      backgroundColor: line,
      borderDash,
      borderWidth: 2.5,
      pointStyle: "line",
    };
  });
  const { calls = [], costs } = results[0] ?? {};
  return { series, range: [1, calls.length], stacked: false, format: costs ? dollars : grouped };
}
