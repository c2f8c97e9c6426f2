import type { Vector } from "./linear.ts";

/** What an intent's examples are like on average. */
export interface Profile {
  /** In characters. */
  length: number;
  /** The heaviest features, and their weights in thousandths of a unit vector. */
  positions: number[];
  weights: number[];
}

const MOST_FEATURES = 300;

export function profileOf(examples: { text: string; vector: Vector }[]): Profile {
  const sums = new Map<number, number>();
  for (const { vector } of examples)
    vector.positions.forEach((position, i) => {
      sums.set(position, (sums.get(position) ?? 0) + (vector.values[i] as number));
    });
  const heaviest = [...sums].sort((a, b) => b[1] - a[1]).slice(0, MOST_FEATURES);
  const norm = Math.hypot(...heaviest.map(([, sum]) => sum));
  return {
    length: Math.ceil(examples.reduce((sum, { text }) => sum + text.length, 0) / examples.length),
    positions: heaviest.map(([position]) => position),
    weights: heaviest.map(([, sum]) => Math.round((1000 * sum) / norm)),
  };
}

/** How much wording two intents share, from 0 to 1. */
export function kinship(a: Profile, b: Profile): number {
  const weights = new Map(a.positions.map((position, i) => [position, a.weights[i] as number]));
  return (
    b.positions.reduce((sum, position, i) => sum + (weights.get(position) ?? 0) * (b.weights[i] as number), 0) / 1e6
  );
}
