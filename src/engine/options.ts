import { homedir } from "node:os";
import { join } from "node:path";
import { invalidOption } from "../error.ts";
import type { Llm } from "../llm/llm.ts";
import { checkOptionNames, checkTokens } from "../pack/options.ts";
import type { SummaryOptions } from "../session/summary/summaries.ts";

export interface EngineOptions {
  /** A file's path, or ":memory:". Default: `HOLDALL_STORE`, or else `~/.holdall/holdall.db`. */
  store?: string | undefined;
  /** Writes summaries, and serves `respond`. Without one, the digest alone stands in for what was cut. */
  llm?: Llm | undefined;
  summary?: SummaryOptions | undefined;
  /** How long one model call may take. Default: 120,000. */
  timeoutMs?: number | undefined;
  /** Deletes sessions that have not been used for this long. Default: they are kept. */
  retention?: { days: number } | undefined;
}

export const DEFAULT_TIMEOUT_MS = 120_000;
/** The longest delay that a timer takes. */
const MOST_TIMEOUT_MS = 2 ** 31 - 1;

export const defaultStore = (): string => process.env.HOLDALL_STORE || join(homedir(), ".holdall", "holdall.db");

const isPositive = (value: unknown): value is number => typeof value === "number" && value > 0;

export function checkEngineOptions(options: EngineOptions): void {
  checkOptionNames(options, ["store", "llm", "summary", "timeoutMs", "retention"]);
  const { store, llm, summary = {}, timeoutMs, retention } = options;
  if (store !== undefined && (typeof store !== "string" || !store.trim() || store.includes("\0")))
    throw invalidOption("store", store, 'a path or ":memory:"');
  if (llm !== undefined && typeof llm !== "function") throw invalidOption("llm", llm, "a function that calls a model");
  if (llm?.window !== undefined) checkTokens("llm.window", llm.window);
  checkOptionNames(summary, ["prompt", "maxTokens", "blocking"]);
  if (summary.prompt !== undefined && typeof summary.prompt !== "string")
    throw invalidOption("summary.prompt", summary.prompt, "a string");
  if (summary.maxTokens !== undefined) checkTokens("summary.maxTokens", summary.maxTokens);
  if (timeoutMs !== undefined && !(isPositive(timeoutMs) && timeoutMs <= MOST_TIMEOUT_MS))
    throw invalidOption("timeoutMs", timeoutMs, "a number of milliseconds above 0, and under 24 days");
  if (retention !== undefined && !isPositive(retention?.days))
    throw invalidOption("retention", retention, "{ days: N }, with N above 0");
}
