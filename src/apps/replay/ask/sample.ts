// Picks the calls to ask about, while the conversations are replayed one by one.
import { hash } from "node:crypto";
import { basename } from "node:path";
import { modelWindow } from "../../../core/models/window.ts";
import type { Result } from "../compare.ts";
import type { NamedRecording } from "../recording.ts";
import type { Budget, Policy, Stay } from "../run.ts";

export interface SampledCall extends NamedRecording {
  /** From 0. */
  call: number;
  /** Its place in the draw. */
  lot: string;
  /** What the sliding window sent, on this call and the others. */
  slidingStays: readonly Stay[];
}

/** The calls that came after a cut at one budget. */
export class Sample {
  /** How many there were to choose from. */
  candidates = 0;
  /** How many more there were, whose whole history the model could not take. */
  tooLong = 0;
  /** In an order as good as random, so that the first few are a fair sample too. */
  calls: SampledCall[] = [];
  readonly budget: Budget;
  readonly #size: number;

  constructor(size: number, budget: Budget) {
    this.budget = budget;
    this.#size = size;
  }

  /** A call's lot is a hash, so the same command picks the same calls, and a larger sample holds the smaller. */
  offer(source: NamedRecording, results: readonly Result[]): void {
    const resultOf = (policy: Policy): Result =>
      results.find(({ totals }) => totals.policy === policy && totals.budget === this.budget) as Result;
    const packed = resultOf("holdall");
    // Under `auto`, a history within the limit is cut too.
    const leastWhole = this.budget === "auto" ? 0 : packed.limit;
    const firstCut = packed.calls.findIndex(({ cut }) => cut?.by === "budget" || cut?.by === "cost");
    if (firstCut < 0) return;
    const { model, envelope } = source.recording.conversation;
    const room = modelWindow(model ?? "")?.inputCap ?? Number.POSITIVE_INFINITY;
    const slidingStays = resultOf("sliding-window").stays;

    let isPastWindow = false;
    for (const [call, { tokens, cut }] of resultOf("send-everything").calls.entries()) {
      if (cut) isPastWindow = cut.by === "window";
      const isRefused = (packed.calls[call]?.tokens ?? 0) > packed.limit;
      if (call < firstCut || (tokens <= leastWhole && !isPastWindow) || isRefused) continue;
      // A window that the request sets is raised for the question.
      if (tokens > room || (isPastWindow && !envelope.ownWindow)) {
        this.tooLong++;
        continue;
      }
      this.candidates++;
      const lot = hash("sha256", `${basename(source.name)} ${call}`);
      this.calls.push({ ...source, call, lot, slidingStays });
    }
    this.calls = this.calls.sort((a, b) => a.lot.localeCompare(b.lot, "en")).slice(0, this.#size);
  }
}
