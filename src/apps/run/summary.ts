// What `run` says when its command has ended. It is added up call by call, so a long run takes no more memory.
import { counted, grouped } from "../../base/text/grouped.ts";
import type { Call } from "../proxy/call.ts";
import type { Price } from "../replay/price.ts";

/** More models than this are counted without a price, and more reasons are not given. */
const MOST_MODELS = 20;
const MOST_REASONS = 3;

const dollars = (amount: number): string => `$${amount.toFixed(amount < 1 ? 3 : 2)}`;

export class Summary {
  recalls = 0;
  readonly #priceOf: (model: string | undefined) => Price | undefined;
  readonly #prices = new Map<string | undefined, Price | undefined>();
  readonly #tokens = { before: 0, after: 0 };
  readonly #cost = { before: 0, after: 0, unpricedCalls: 0 };
  /** By what went wrong, how often it did and the latest details. */
  readonly #troubles = new Map<string, { count: number; details: string }>();
  #calls = 0;
  #packedCalls = 0;
  #otherRequests = 0;
  #cuts = 0;

  constructor(priceOf: (model: string | undefined) => Price | undefined) {
    this.#priceOf = priceOf;
  }

  add({ format, edit, refusal, httpStatus = 0, isDryRun }: Call): void {
    if (!format) {
      this.#otherRequests++;
      return;
    }
    this.#calls++;
    if (refusal) this.#note("refused by the proxy", refusal.replace(/^Holdall: /, ""));
    else if (edit?.status === "refused")
      this.#note(isDryRun ? "would have been refused" : "refused", `${edit.message} (${edit.reason})`);
    else if (httpStatus >= 400) this.#note("refused by the upstream", `HTTP ${httpStatus}.`);
    else if (edit && "reason" in edit) this.#note("sent unpacked", `${edit.reason}.`);
    else if (edit) {
      const { before, after, reuse, model, cut } = edit;
      this.#packedCalls++;
      this.#tokens.before += before;
      this.#tokens.after += after;
      if (cut) this.#cuts++;
      if (!this.#prices.has(model) && this.#prices.size < MOST_MODELS) this.#prices.set(model, this.#priceOf(model));
      const price = this.#prices.get(model);
      if (!price) this.#cost.unpricedCalls++;
      this.#cost.before += price?.({ tokens: before, cached: Math.min(reuse.before, before) }) ?? 0;
      this.#cost.after += price?.({ tokens: after, cached: Math.min(reuse.after, after) }) ?? 0;
    }
  }

  /** `whyNone` says what may have kept the command's requests away from the proxy. */
  lines(isDryRun: boolean, whyNone: string): string[] {
    if (this.#calls === 0) {
      const others = counted(this.#otherRequests, "request");
      return this.#otherRequests > 0
        ? [`holdall: no request to a model came through the proxy, only ${others} of another kind.`]
        : [`holdall: no request came through the proxy. ${whyNone}`];
    }
    const { before, after } = this.#tokens;
    const figures = [counted(this.#calls, "call"), counted(this.#cuts, "cut")];
    if (this.recalls > 0) figures.push(counted(this.recalls, "recall"));
    const lines = [
      `holdall: ${figures.join(", ")}. Input tokens: ${grouped(before)} before, ${grouped(after)} after.`,
      isDryRun && "This was a dry run: every request was sent untouched, and the figures say what packing would do.",
      this.#packedCalls > 0 && this.#saving(),
      ...[...this.#troubles]
        .slice(0, MOST_REASONS)
        .map(([what, { count, details }]) => `${counted(count, "call")} ${what}: ${details}`),
    ];
    return lines.filter((line) => line !== false);
  }

  #saving(): string {
    if (this.#cuts === 0 && this.#tokens.before === this.#tokens.after)
      return "Estimated saving: none, since every request fitted. To cut sooner, set --room or lower it.";
    const { before, after, unpricedCalls } = this.#cost;
    if (before === 0) {
      const share = Math.round(100 * (1 - this.#tokens.after / this.#tokens.before));
      return `Estimated saving: ${share}% of the input tokens. No price is known for the model.`;
    }
    const basis = `at list prices with caching${unpricedCalls > 0 ? `, without ${counted(unpricedCalls, "call")} of no known price` : ""}`;
    return after <= before
      ? `Estimated saving: ${dollars(before - after)} of ${dollars(before)} for input, ${basis}.`
      : `Estimated saving: none. Input cost ${dollars(after)} instead of ${dollars(before)}, ${basis}, since each cut restarts the cache.`;
  }

  #note(what: string, details: string): void {
    this.#troubles.set(what, { count: (this.#troubles.get(what)?.count ?? 0) + 1, details });
  }
}
