import type { Warning } from "../pack/warnings.ts";

export interface Progress {
  /** The union is open. */
  task: "embedding" | "indexing" | "reading";
  done: number;
  total: number;
}

/** How work that returns no report of its own is heard from. */
export interface Observer {
  onWarning(warning: Warning): void;
  onProgress(progress: Progress): void;
}
