import type { GuardedLlm } from "../llm/llm.ts";
import type { Logs } from "../log/logs.ts";
import type { PassageIndex } from "../passages/passage-index.ts";
import type { Store } from "../store/store.ts";
import type { Summaries } from "./summary/summaries.ts";

/** What the sessions of one engine share. */
export interface Services {
  store: Store;
  logs: Logs;
  index: PassageIndex;
  /** Both are absent without an `llm`. */
  model: GuardedLlm | undefined;
  summaries: Summaries | undefined;
}
