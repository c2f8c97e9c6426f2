import type { Warning } from "../pack/warnings.ts";
import type { Progress } from "../progress.ts";

/** How work that returns no report of its own is heard from. */
export interface Observer {
  onWarning(warning: Warning): void;
  onProgress(progress: Progress): void;
}
