import { type Classifier, denseVectors } from "./classifier.ts";
import { linearScores, type Vector } from "./linear.ts";
import { closeness } from "./neighbours.ts";

/** An intent, by its position, and how well a text fits it. */
export interface Scored {
  intent: number;
  score: number;
}

const SHARES = { lexical: 0.25, linear: 0.2, neighbours: 0.55 };
/** Only so many of the best intents are compared example by example. */
const SHORTLIST = 8;

/** The best few, the best first. */
export function best(scores: readonly number[], count: number): Scored[] {
  const ranking: Scored[] = [];
  scores.forEach((score, intent) => {
    if (score <= (ranking[count - 1]?.score ?? -Infinity)) return;
    ranking.splice(ranking.findLastIndex((other) => other.score >= score) + 1, 0, { intent, score });
    if (ranking.length > count) ranking.pop();
  });
  return ranking;
}

/** Scores by wording and by meaning together, which are right more often than either. */
export function withMeaning(
  lexical: readonly number[],
  { linear, neighbours }: NonNullable<Classifier["meaning"]>,
  embedding: Float32Array,
): number[] {
  const scores = linearScores(linear, denseVectors([embedding])[0] as Vector).map(
    (score, intent) => SHARES.linear * score + SHARES.lexical * (lexical[intent] as number),
  );
  for (const { intent, score } of best(scores, SHORTLIST))
    scores[intent] = score + SHARES.neighbours * Math.max(0, closeness(neighbours, intent, embedding));
  return scores;
}
