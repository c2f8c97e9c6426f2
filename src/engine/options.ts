import { homedir } from "node:os";
import { join } from "node:path";
import { HoldallError, invalidOption } from "../base/errors.ts";
import { isObject } from "../base/json/object.ts";
import { checkCallback, checkFields, checkOptionNames, checkTokens, ofType } from "../base/option-checks.ts";
import type { Progress } from "../base/progress.ts";
import { checkTimeZone } from "../base/text/day.ts";
import type { Warning } from "../base/warnings.ts";
import { checkEmbedder, type Embedder } from "../core/search/embedder.ts";
import { checkedLanguage } from "../core/search/languages.ts";
import type { Llm } from "./llm/llm.ts";
import type { Reranker } from "./passages/reranker.ts";

export interface SummaryOptions {
  /** Replaces the summariser's system prompt. */
  prompt?: string | undefined;
  /** The summary's cap. It is never more than 15% of the room for history. Default: 1,500. */
  maxTokens?: number | undefined;
  /** `prepare` waits for the summary when it must cut, instead of having it written ahead in the background. */
  blocking?: boolean | undefined;
  /** Before each summary, extracts facts from the user's new messages into their memory. */
  extract?: boolean | undefined;
}

export interface EngineOptions {
  /** A file's path, ":memory:" or a `postgres://` URL. Default: `HOLDALL_STORE`, or else `~/.holdall/holdall.db`. */
  store?: string | undefined;
  /** Writes summaries, and serves `respond`. Without one, the digest alone stands in for what was cut. */
  llm?: Llm | undefined;
  /** Lets search match by meaning as well as by words. */
  embedder?: Embedder | undefined;
  /** Puts the best passages of each search in their final order. If it fails or is late, they keep their own, with a warning. */
  reranker?: Reranker | undefined;
  /** Such as "de". The language of a query that is too short to tell. Default: that of the texts that are searched. */
  language?: string | undefined;
  summary?: SummaryOptions | undefined;
  /** Such as "Europe/Oslo". Messages and facts are dated by the day there, and so is "yesterday" in a query. Default: "UTC". */
  timeZone?: string | undefined;
  /** How long one model call may take. Default: 120,000. */
  timeoutMs?: number | undefined;
  /** Deletes sessions that have not been used for this long. Default: they are kept. */
  retention?: { days: number } | undefined;
  /** Hears of faults that cost nothing but quality and have no report to go in, such as `EMBEDDER_FAILED`. */
  onWarning?: ((warning: Warning) => void) | undefined;
  /** Hears how far reading, indexing and embedding have come. */
  onProgress?: ((progress: Progress) => void) | undefined;
}

export const DAY_MS = 86_400_000;
export const DEFAULT_TIMEOUT_MS = 120_000;
/** The longest delay that a timer takes. */
const MOST_TIMEOUT_MS = 2 ** 31 - 1;

export const defaultStore = (): string => process.env.HOLDALL_STORE || join(homedir(), ".holdall", "holdall.db");

const isPositive = (value: unknown): value is number => typeof value === "number" && value > 0;

export function checkEngineOptions(options: EngineOptions): void {
  const callbacks = ["llm", "reranker", "onWarning", "onProgress"] as const;
  const others = ["store", "embedder", "language", "summary", "timeZone", "timeoutMs", "retention"];
  checkOptionNames(options, [...others, ...callbacks]);
  const { store, llm, summary = {}, timeoutMs, retention } = options;
  if (store !== undefined && (typeof store !== "string" || !store.trim() || store.includes("\0")))
    throw new HoldallError("INVALID_OPTIONS", 'store must be a string: a path, ":memory:" or a postgres:// URL.');
  for (const name of callbacks) checkCallback(name, options[name]);
  if (options.timeZone !== undefined) checkTimeZone(options.timeZone);
  if (options.language !== undefined) checkedLanguage(options.language);
  if (options.embedder !== undefined) checkEmbedder(options.embedder);
  if (llm?.contextWindow !== undefined) checkTokens("llm.contextWindow", llm.contextWindow);
  checkOptionNames(summary, ["prompt", "maxTokens", "blocking", "extract"]);
  checkFields(summary, { prompt: ofType("string"), maxTokens: checkTokens }, "summary.");
  if (timeoutMs !== undefined && !(isPositive(timeoutMs) && timeoutMs <= MOST_TIMEOUT_MS))
    throw invalidOption("timeoutMs", timeoutMs, "a number of milliseconds above 0, and under 24 days");
  if (isObject(retention)) checkOptionNames(retention, ["days"]);
  if (retention !== undefined && !isPositive(retention?.days))
    throw invalidOption("retention", retention, "{ days: N }, with N above 0");
}
