import { counted, grouped } from "../../../../base/text/grouped.ts";
import type { Layer } from "../../../../core/planner/index.ts";
import { dollars } from "../../columns.ts";
import type { Result } from "../../compare.ts";
import { bareIds, lacksAnything } from "../../needs.ts";
import { type CutCause, POLICY_NAMES, type Policy, type ReplayedCall } from "../../run.ts";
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

const MOST_NAMED = 3;

function some(values: readonly string[]): string {
  const rest = values.length - MOST_NAMED;
  return values.slice(0, MOST_NAMED).join(", ") + (rest > 0 ? ` and ${grouped(rest)} more` : "");
}

function lossText(call: ReplayedCall): string {
  const ids = bareIds(call);
  const lacked = [
    some(call.missing),
    ids.length > 0 && `the ${ids.length > 1 ? "records" : "record"} of ${some(ids)}`,
    call.missingLines > 0 && counted(call.missingLines, "quoted line"),
  ];
  return `Loss: the next action lacked ${lacked.filter(Boolean).join("; ")}`;
}

const cutText = (cut: CutCause): string =>
  cut.by === "budget" ? `Cut: it would have had ${grouped(cut.needed)} tokens` : "Cut: the provider compacted";

function describeCall(call: ReplayedCall, n: number): string[] {
  const layers = Object.entries(call.layers).filter(([, tokens]) => tokens > 0);
  return [
    `Call ${grouped(n + 1)}: ${grouped(call.tokens)} tokens`,
    layers.map(([layer, tokens]) => `${layer} ${grouped(tokens)}`).join(", "),
    ...(call.cut ? [cutText(call.cut)] : []),
    ...(lacksAnything(call) ? [lossText(call)] : []),
  ];
}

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
    clip: false,
    stack: "cuts",
  };
  // Losses stand in a row along the axis, where no cut can hide one.
  const losses: Series = {
    label: "loss",
    data: shown.filter(lacksAnything).map(({ x }) => ({ x, y: 0 })),
    backgroundColor: colour("loss"),
    borderColor: colour("card"),
    borderWidth: shown.length > 100 ? 0 : 1,
    showLine: false,
    pointStyle: "rectRot",
    pointRadius: shown.length > 500 ? 4 : 6,
    clip: false,
    stack: "losses",
  };
  return {
    series: [...layers, budget, cuts, losses],
    range: [from + 1, to],
    stacked: true,
    format: grouped,
    describe: (n) => describeCall(calls[n] as ReplayedCall, n),
  };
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
  const format = costs ? dollars : grouped;
  const describe = (n: number): string[] => [
    `Up to call ${grouped(n + 1)}`,
    ...series.map(({ label, data }) => `${label}: ${format(data[n]?.y ?? 0)}`),
  ];
  return { series, range: [1, calls.length], stacked: false, format, describe };
}
