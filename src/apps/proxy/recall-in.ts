// Answers the recall tool from a request's bytes. It runs in an editor, whose caches have already counted that history.
import type { Route } from "../../adapters/http/route.ts";
import { HoldallError } from "../../base/errors.ts";
import { parseExact } from "../../base/json/exact.ts";
import { type RecallQuestion, recall } from "../../core/recall/recall.ts";
import type { Passage } from "../../core/search/passage.ts";

export type Recalled =
  { status: "recalled"; passages: Passage[] } | { status: "unanswered"; code: string; message: string };

export function recallIn(body: Uint8Array, { format, model }: Route, question: RecallQuestion): Recalled {
  try {
    const request = parseExact(new TextDecoder().decode(body)) as object;
    // An entry may hold megabytes of media, which the tool cannot return.
    const passages = recall(request, { ...question, format, model }).map(({ entry: _, ...passage }) => passage);
    return { status: "recalled", passages };
  } catch (error) {
    if (error instanceof HoldallError) return { status: "unanswered", code: error.code, message: error.message };
    throw error;
  }
}
