// What the proxy and an editor say to each other.
import type { Attempt, BodyEdit } from "../../adapters/http/edit.ts";
import type { Route } from "../../adapters/http/route.ts";
import type { RecallQuestion } from "../../core/recall/recall.ts";
import type { SessionName } from "../../engine/log/log.ts";
import type { EditorSettings } from "./editor.ts";
import type { Recalled } from "./recall-in.ts";

/** The editor's end of the socket between the two. */
export const CHANNEL_FD = 3;

/** What is to be done with a request's body. */
export type Work = { kind: "edit"; attempt: Attempt } | { kind: "recall"; route: Route; question: RecallQuestion };

/** A body is sent beside its task as the client sent it, and may have `limit` bytes once decompressed. */
export type Task =
  | (Work & { session: SessionName | undefined; encoding: string | undefined; limit: number })
  | { kind: "reply"; session: SessionName; json: string };

export type Order =
  | { kind: "open"; settings: EditorSettings; residentBytes: number }
  | { kind: "start"; id: number; task: Task }
  | { kind: "cancel"; id: number };

/** An edited body is sent beside it. Keeping a reply, and a cancelled edit, have no result. */
export type Result = BodyEdit<never> | Recalled | "too-large" | undefined;

export type Answer =
  | { kind: "opened" }
  | { kind: "unopened"; code: string; message: string }
  /** The task is only waiting, for the store or a model, so the editor can start another. */
  | { kind: "waiting"; id: number }
  | { kind: "done"; id: number; result: Result };
