// A line chart over calls, which marks the picked call and picks another on a click.
import {
  Chart,
  type ChartDataset,
  Filler,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  type Plugin,
  PointElement,
  Tooltip,
} from "chart.js";
import { grouped } from "../../../../base/text/grouped.ts";

Chart.register(Filler, Legend, LinearScale, LineController, LineElement, PointElement, Tooltip);

/** `x` is the call's number, from 1. */
export type Series = ChartDataset<"line", { x: number; y: number }[]>;

export const colour = (name: string): string => getComputedStyle(document.body).getPropertyValue(`--${name}`);

export interface Drawing {
  series: Series[];
  /** The numbers of the first and last call shown. */
  range: [number, number];
  stacked: boolean;
  format(value: number): string;
}

export class CallChart {
  readonly #canvas: HTMLCanvasElement;
  readonly #pick: (call: number) => void;
  #chart: Chart | undefined;
  #picked = 0;

  constructor(canvas: HTMLCanvasElement, pick: (call: number) => void) {
    [this.#canvas, this.#pick] = [canvas, pick];
  }

  readonly #marker: Plugin = {
    id: "picked",
    afterDatasetsDraw: ({ ctx, scales, chartArea }) => {
      const x = scales.x?.getPixelForValue(this.#picked + 1) ?? 0;
      ctx.fillStyle = colour("text");
      ctx.fillRect(x - 0.75, chartArea.top, 1.5, chartArea.height);
    },
  };

  mark(call: number): void {
    this.#picked = call;
    this.#chart?.draw();
  }

  draw({ series, range: [min, max], stacked, format }: Drawing): void {
    this.#chart?.destroy();
    const [color, grid] = [colour("quiet"), { color: colour("line") }];
    this.#chart = new Chart(this.#canvas, {
      type: "line",
      data: { datasets: series },
      plugins: [this.#marker],
      options: {
        animation: false,
        maintainAspectRatio: false,
        parsing: false,
        elements: { point: { radius: 0, hoverRadius: 0 } },
        interaction: { mode: "nearest", axis: "x", intersect: false },
        scales: {
          x: {
            type: "linear",
            min,
            max,
            grid,
            title: { display: true, text: "call", color, padding: 0 },
            ticks: { color, precision: 0, includeBounds: false, maxRotation: 0 },
          },
          y: { stacked, min: 0, grid, ticks: { color, maxTicksLimit: 7, callback: (value) => format(Number(value)) } },
        },
        plugins: {
          legend: { labels: { color: colour("text"), usePointStyle: true }, onClick: () => {} },
          tooltip: {
            callbacks: {
              title: ([item]) => `call ${grouped(Math.round(item?.parsed.x ?? 0))}`,
              label: ({ dataset, parsed }) => `${dataset.label}: ${format(parsed.y ?? 0)}`,
            },
          },
        },
        onClick: ({ x }, _, { scales }) => this.#pick(Math.round(scales.x?.getValueForPixel(x ?? 0) ?? 1) - 1),
      },
    });
  }
}
