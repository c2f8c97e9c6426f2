import type { Progress } from "../../base/progress.ts";
import type { Warning } from "../../base/warnings.ts";

/** How work that returns no report of its own is heard from. */
export interface Observer {
  onWarning(warning: Warning): void;
  onProgress(progress: Progress): void;
}
