import { dig, type JsonObject, objectsIn } from "../../../base/json/object.ts";
import type { Answers, FollowAnswer } from "./answers.ts";

const FINISHED = new Set<unknown>(["STOP", "MAX_TOKENS"]);

/** A signature stays on the part that it arrived on, so only unsigned text is joined. */
const isBareText = (part: JsonObject): boolean =>
  typeof part.text === "string" && Object.keys(part).every((key) => key === "text" || key === "thought");

function addPart(parts: JsonObject[], part: JsonObject): void {
  const last = parts.at(-1);
  if (!isBareText(part)) parts.push(part);
  else if (last && isBareText(last) && last.thought === part.thought) last.text = `${last.text}${part.text}`;
  else if (part.text) parts.push(part);
}

const entriesOf = (parts: JsonObject[], finishReason: unknown): JsonObject[] =>
  FINISHED.has(finishReason) && parts.some(({ thought, text }) => !thought && text !== "")
    ? [{ role: "model", parts }]
    : [];

function inStream(): FollowAnswer {
  const parts: JsonObject[] = [];
  let isOver = false;
  return ({ candidates, error }) => {
    const [candidate, ...others] = objectsIn(candidates);
    const arrived = objectsIn(dig(candidate, "content", "parts"));
    // Vertex can stream a call's arguments by their paths, and a request cannot hold those pieces.
    const hasPartialCall = arrived.some((part) => dig(part, "functionCall", "willContinue"));
    isOver ||= Boolean(error || candidate?.index || others.length > 0 || hasPartialCall);
    if (isOver || !candidate) return undefined;
    for (const part of arrived) addPart(parts, part);
    if (!candidate.finishReason) return undefined;
    isOver = true;
    return entriesOf(parts, candidate.finishReason);
  };
}

export const geminiAnswers: Answers = {
  inReply({ candidates }) {
    const [candidate, ...others] = objectsIn(candidates);
    if (others.length > 0) return [];
    return entriesOf(objectsIn(dig(candidate, "content", "parts")), candidate?.finishReason ?? "STOP");
  },
  inStream,
};
