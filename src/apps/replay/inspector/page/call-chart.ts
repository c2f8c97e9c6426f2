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
} from "chart.js";
import { element, paragraph } from "./dom.ts";

Chart.register(Filler, Legend, LinearScale, LineController, LineElement, PointElement);

/** `x` is the call's number, from 1. */
export type Series = ChartDataset<"line", { x: number; y: number }[]>;

export const colour = (name: string): string => getComputedStyle(document.body).getPropertyValue(`--${name}`);

export interface Drawing {
  series: Series[];
  /** The numbers of the first and last call shown. */
  range: [number, number];
  stacked: boolean;
  format(value: number): string;
  /** The lines of the tooltip for a call, counted from 0. */
  describe(call: number): string[];
}

export class CallChart {
  readonly #canvas: HTMLCanvasElement;
  readonly #pick: (call: number) => void;
  /** Unlike one drawn on the canvas, this tooltip wraps its lines and is never clipped. */
  readonly #tooltip = element("div", { className: "tooltip" });
  #chart: Chart | undefined;
  #picked = 0;

  constructor(canvas: HTMLCanvasElement, pick: (call: number) => void) {
    this.#canvas = canvas;
    this.#pick = pick;
    canvas.after(this.#tooltip);
    canvas.addEventListener("pointerleave", () => this.#tooltip.replaceChildren());
  }

  #callAt(x: number): number {
    const axis = this.#chart?.scales.x;
    if (!axis) return 0;
    const number = Math.round(axis.getValueForPixel(x) ?? 1);
    return Math.max(axis.min, Math.min(number, axis.max)) - 1;
  }

  #showTooltip(x: number, lines: readonly string[]): void {
    this.#tooltip.replaceChildren(...lines.map((line) => paragraph(line)));
    // It stands on the other side from the pointer, so that it hides nothing near it.
    this.#tooltip.classList.toggle("left", x > this.#canvas.clientWidth / 2);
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

  draw({ series, range: [min, max], stacked, format, describe }: Drawing): void {
    this.#chart?.destroy();
    this.#canvas.onpointermove = ({ offsetX }) => this.#showTooltip(offsetX, describe(this.#callAt(offsetX)));
    this.#canvas.onclick = ({ offsetX }) => this.#pick(this.#callAt(offsetX));
    const color = colour("quiet");
    const grid = { color: colour("line") };
    this.#chart = new Chart(this.#canvas, {
      type: "line",
      data: { datasets: series },
      plugins: [this.#marker],
      options: {
        animation: false,
        maintainAspectRatio: false,
        parsing: false,
        events: [],
        elements: { point: { radius: 0 } },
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
        plugins: { legend: { labels: { color: colour("text"), usePointStyle: true } } },
      },
    });
  }
}
