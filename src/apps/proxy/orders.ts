// What the proxy and an editor say to each other.
import type { Attempt, BodyEdit } from "../../adapters/http/edit.ts";
import type { SessionName } from "../../engine/log/log.ts";
import type { EditorSettings } from "./editor.ts";

/** The editor's end of the socket between the two. */
export const CHANNEL_FD = 3;

/** An edit's body is sent beside it as the client sent it, and may have `limit` bytes once decompressed. */
export type Task =
  | { kind: "edit"; attempt: Attempt; session: SessionName | undefined; encoding: string | undefined; limit: number }
  | { kind: "usage"; session: SessionName; usage: string };

export type Order =
  | { kind: "open"; settings: EditorSettings; residentBytes: number }
  | { kind: "start"; id: number; task: Task }
  | { kind: "cancel"; id: number };

/** An edited body is sent beside it. Recording usage, and a cancelled edit, have no result. */
export type Result = BodyEdit<never> | "too-large" | undefined;

export type Answer =
  | { kind: "opened" }
  | { kind: "unopened"; code: string; message: string }
  /** The task is only waiting, for the store or a model, so the editor can start another. */
  | { kind: "waiting"; id: number }
  | { kind: "done"; id: number; result: Result };
