import { type Classifier, denseVectors } from "./classifier.ts";
import { linearScores, type Vector } from "./linear.ts";
import { closeness, coverage } from "./neighbours.ts";

/** An intent, by its position, and how well a text fits it. */
export interface Scored {
  intent: number;
  score: number;
}

/** The share of a score that each of the three models has, and how a text is compared with an intent's examples. */
export interface Mix {
  lexical: number;
  linear: number;
  neighbours: number;
  compare: typeof coverage;
}

/** It ranks a message's intents, since it tells stray text best. */
export const BLENDING: Mix = { lexical: 0.2, linear: 0.1, neighbours: 0.7, compare: coverage };
/** The signs of two requests were fitted to it, and routers saved in version 1 rank by it. */
export const AVERAGING: Mix = { lexical: 0.25, linear: 0.2, neighbours: 0.55, compare: closeness };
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
  mix: Mix,
): number[] {
  const scores = linearScores(linear, denseVectors([embedding])[0] as Vector).map(
    (score, intent) => mix.linear * score + mix.lexical * (lexical[intent] as number),
  );
  for (const { intent, score } of best(scores, SHORTLIST))
    scores[intent] = score + mix.neighbours * Math.max(0, mix.compare(neighbours, intent, embedding));
  return scores;
}
