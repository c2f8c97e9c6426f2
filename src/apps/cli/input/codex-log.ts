// Codex saves the items of the Responses API among events of its own.
import { dig, isObject, type JsonObject, objectsIn } from "../../../base/json/object.ts";

export const isCodexEvent = ({ type, payload }: JsonObject): boolean =>
  (type === "response_item" || type === "session_meta") && isObject(payload);

export const isCodexCompaction = ({ type, payload }: JsonObject): boolean =>
  type === "compacted" && Boolean(dig(payload, "replacement_history"));

/** The conversation as it stood at the end of the log. */
export function codexRequest(events: readonly JsonObject[]): JsonObject {
  let input: JsonObject[] = [];
  let [model, instructions]: unknown[] = [];
  for (const { type, payload } of events) {
    if (!isObject(payload)) continue;
    if (type === "session_meta") instructions = dig(payload, "base_instructions", "text") ?? instructions;
    if (type === "turn_context") model = payload.model ?? model;
    if (isCodexCompaction({ type, payload })) input = objectsIn(payload.replacement_history);
    // A snapshot of the working tree is kept for undo and never sent.
    if (type === "response_item" && payload.type !== "ghost_snapshot") input.push(payload);
  }
  return { model, instructions, input };
}
