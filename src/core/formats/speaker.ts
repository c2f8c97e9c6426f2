// The AI SDK's messages have no field for a speaker's name, so it rides in their `providerOptions`, which providers pass over.
// The views of other frameworks' messages carry it in the same place.
import { dig, isObject, type JsonObject, withoutField } from "../../base/json/object.ts";
import type { Visit } from "./piece.ts";

export const speakerFields = (speaker: unknown): JsonObject =>
  typeof speaker === "string" && speaker ? { providerOptions: { holdall: { speaker } } } : {};

export const speakerIn = (message: JsonObject): unknown => dig(message, "providerOptions", "holdall", "speaker");

/** Puts the name on an entry's first piece. */
export function withSpeaker(speaker: unknown, visit: Visit): Visit {
  if (typeof speaker !== "string") return visit;
  let visited = 0;
  return (piece) => visit(visited++ === 0 ? { ...piece, speaker } : piece);
}

/** Sessions stored such messages before they had names, so the name is no part of what identifies one. */
export function withoutSpeaker(message: JsonObject): JsonObject {
  if (!isObject(message.providerOptions) || speakerIn(message) === undefined) return message;
  const providerOptions = withoutField(message.providerOptions, "holdall");
  if (Object.keys(providerOptions).length > 0) return { ...message, providerOptions };
  return withoutField(message, "providerOptions");
}
