import { modelFailed } from "../../base/errors.ts";
import { inSpan } from "../../base/spans.ts";
import { allWithoutSecrets } from "../../base/text/secrets.ts";
import type { InTime } from "../waiting.ts";
import type { Warn } from "./vectors.ts";
import { embeddedText, type Found } from "./write-passages.ts";

/** Scores how well each text answers a query, higher for better, on any scale. `signal` aborts when the scores are no longer wanted. */
export type Reranker = (query: string, texts: string[], signal: AbortSignal) => Promise<number[]>;

/** Hosted rerankers charge for each hundred texts. */
const MOST_TEXTS = 100;

/** It gives the candidates in the reranker's order. If that fails or is late, it returns them as they were, with a warning. */
export function guardedReranker(reranker: Reranker, inTime: InTime) {
  async function scoresOf(query: string, texts: string[], signal: AbortSignal | undefined): Promise<number[]> {
    const [asked = "", ...shown] = allWithoutSecrets([query.toWellFormed(), ...texts]);
    const scores = Array.from((await inTime((own) => reranker(asked, shown, own), signal)) ?? []);
    if (scores.length !== texts.length || !scores.every(Number.isFinite))
      throw new Error("it must return one finite number for each text, in the order of the texts");
    return scores;
  }

  return async (query: string, found: Found[], warn: Warn, signal?: AbortSignal): Promise<Found[]> => {
    if (found.length < 2) return found;
    const ranked = found.toSorted((a, b) => b.score - a.score);
    const head = ranked.slice(0, MOST_TEXTS);
    try {
      const texts = head.map(({ record }) => embeddedText(record));
      const scores = await inSpan("rerank", { "holdall.texts": texts.length }, () => scoresOf(query, texts, signal));
      const reordered = head
        .map((candidate, i) => ({ candidate, score: scores[i] as number }))
        .sort((a, b) => b.score - a.score)
        .map(({ candidate }) => candidate);
      // Rerankers have no common scale, so only their order is used: each place keeps the score that it had.
      return [...reordered, ...ranked.slice(MOST_TEXTS)].map((candidate, place) => ({
        ...candidate,
        score: (ranked[place] as Found).score,
        isReranked: true,
      }));
    } catch (cause) {
      const message = `${modelFailed("The reranker", cause).message} The passages are in their usual order.`;
      warn({ code: "RERANKER_FAILED", message });
      return found;
    }
  };
}
