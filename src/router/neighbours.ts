import { dot } from "../core/search/dot.ts";

/** The examples' embeddings. A linear model cannot tell that a text is far from all of them; these can. */
export interface Neighbours {
  dimensions: number;
  /** For each intent, the vectors of its examples end to end, at a byte a number. */
  vectors: Int8Array[];
  /** How alike examples of different intents are. Some embedders put all texts close together. */
  baseline: number;
}

const NEAREST = 3;
const BASELINE_SAMPLE = 100;

function packed(vectors: Float32Array[], dimensions: number): Int8Array {
  const bytes = new Int8Array(vectors.length * dimensions);
  for (const [i, vector] of vectors.entries()) {
    const largest = vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    bytes.set(
      vector.map((value) => Math.round((127 * value) / largest)),
      i * dimensions,
    );
  }
  return bytes;
}

/** The examples must come with their intents mixed, since the first ones stand for all. */
export function learnNeighbours(examples: { embedding: Float32Array; intent: number }[], intents: number): Neighbours {
  const dimensions = examples[0]?.embedding.length ?? 0;
  const groups = Array.from({ length: intents }, (): Float32Array[] => []);
  for (const { embedding, intent } of examples) groups[intent]?.push(embedding);
  const sample = examples.slice(0, BASELINE_SAMPLE);
  const similarities = sample.flatMap((a) =>
    sample.filter((b) => a.intent < b.intent).map((b) => dot(a.embedding, b.embedding)),
  );
  const mean = similarities.reduce((sum, value) => sum + value, 0) / (similarities.length || 1);
  return {
    dimensions,
    vectors: groups.map((group) => packed(group, dimensions)),
    baseline: Math.min(0.95, Math.max(0, Math.round(mean * 1000) / 1000)),
  };
}

/** How close a unit vector is to an intent's nearest examples: 0 at the baseline, 1 at the same meaning. */
export function closeness({ dimensions, vectors, baseline }: Neighbours, intent: number, query: Float32Array): number {
  const bytes = vectors[intent] as Int8Array;
  const similarities: number[] = [];
  for (let start = 0; start < bytes.length; start += dimensions) {
    let product = 0;
    let squares = 0;
    for (let i = 0; i < dimensions; i++) {
      const value = bytes[start + i] as number;
      product += value * (query[i] as number);
      squares += value * value;
    }
    similarities.push(product / Math.sqrt(squares || 1));
  }
  const nearest = similarities.sort((a, b) => b - a).slice(0, NEAREST);
  return (nearest.reduce((sum, value) => sum + value, 0) / nearest.length - baseline) / (1 - baseline);
}
