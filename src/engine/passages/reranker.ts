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
  return async (query: string, found: Found[], warn: Warn, signal?: AbortSignal): Promise<Found[]> => {
    if (found.length < 2) return found;
    const ranked = found.toSorted((a, b) => b.score - a.score);
    const texts = ranked.slice(0, MOST_TEXTS).map(({ record }) => embeddedText(record));
    try {
      const scores = await inSpan("rerank", { "holdall.texts": texts.length }, async () => {
        const [asked = "", ...shown] = allWithoutSecrets([query.toWellFormed(), ...texts]);
        const given = Array.from((await inTime((own) => reranker(asked, shown, own), signal)) ?? []);
        if (given.length === texts.length && given.every(Number.isFinite)) return given;
        throw new Error("it must return one finite number for each text, in the order of the texts");
      });
      const order = [...scores.keys()].sort((a, b) => (scores[b] as number) - (scores[a] as number));
      // Rerankers have no common scale, so only their order is used: each place keeps the score that it had.
      return ranked.map(({ score }, place) => ({
        ...(ranked[order[place] ?? place] as Found),
        score,
        isReranked: true,
      }));
    } catch (cause) {
      const message = `${modelFailed("The reranker", cause).message} The passages are in their usual order.`;
      warn({ code: "RERANKER_FAILED", message });
      return found;
    }
  };
}
