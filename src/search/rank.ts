// Scores every passage of a scope. It is the same for every store.
import { bm25 } from "./bm25.ts";

export interface Ranked {
  terms: Uint32Array;
  /** Passages of one conversation or document share a group, and stand in its order. */
  group: number;
}

export interface Priors<P> {
  /** For what kind of passage it is, and how fresh. */
  weightOf(passage: P): number;
  /** To the query, if an embedder found it among the nearest. */
  similarityOf(passage: P): number | undefined;
}

export const TUNE = {
  /** An answer often has none of the question's words, while the passage before or after it has. */
  lent: [0.35, 0.15],
  /** How much more a passage takes from the one before it than from the one after. */
  forward: 1.2,
  /** A passage in a conversation that matches elsewhere is likelier than one in a conversation that does not. */
  group: 0.35,
  meaning: 0.8,
};
/** Below this, sentence models see no relation. */
const UNRELATED = 0.15;
const MANY = 50;

const highest = (scores: Float64Array): number => scores.reduce((most, score) => Math.max(most, score), 0);

/** Words and meaning, each as a share of its best match. */
function ownScores<P extends Ranked>(
  query: readonly number[],
  passages: readonly P[],
  { similarityOf }: Priors<P>,
): Float64Array {
  const byWords = bm25(query, passages);
  const bestByWords = highest(byWords) || 1;
  const similarities = passages.map(similarityOf);
  const known = similarities.filter((similarity) => similarity !== undefined);
  // Models differ in what unrelated texts score. Among many passages, the least alike shows it.
  const floor = Math.max(UNRELATED, known.length >= MANY ? Math.min(...known) : 0);
  const range = Math.max(...known) - floor;
  return byWords.map((score, i) => {
    const above = (similarities[i] ?? floor) - floor;
    return score / bestByWords + (above > 0 ? (TUNE.meaning * above) / range : 0);
  });
}

export function rank<P extends Ranked>(
  query: readonly number[],
  passages: readonly P[],
  priors: Priors<P>,
): Float64Array {
  const own = ownScores(query, passages, priors);
  const scores = new Float64Array(own.length);
  for (let start = 0, end = 0; start < own.length; start = end) {
    while (end < own.length && passages[end]?.group === passages[start]?.group) end++;
    const best = highest(own.subarray(start, end));
    if (best === 0) continue;
    const at = (i: number): number => (i >= start && i < end ? (own[i] as number) : 0);
    for (let i = start; i < end; i++) {
      let score = at(i) + TUNE.group * best;
      for (let gap = 1; gap <= TUNE.lent.length; gap++)
        score += (TUNE.lent[gap - 1] as number) * (TUNE.forward * at(i - gap) + at(i + gap) / TUNE.forward);
      scores[i] = score * priors.weightOf(passages[i] as P);
    }
  }
  return scores;
}
