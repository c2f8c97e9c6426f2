import { HoldallError } from "../base/errors.ts";
import type { Language } from "../core/search/languages.ts";
import { createFeatureReader } from "./features.ts";
import { LIMITS } from "./limits.ts";
import type { Vector } from "./linear.ts";
import type { Pace } from "./pace.ts";

/** The features of the examples, and in how many examples each occurs. */
export interface Vocabulary {
  features: string[];
  counts: number[];
  /** Those that the examples are written in. Without it, only English words count as common. */
  languages?: Language[];
}

/** Below 1, so that the rare words of an example do not drown its telling ones. */
const RARITY_POWER = 0.7;

export async function learnVocabulary(texts: string[], languages: Language[], pace: Pace): Promise<Vocabulary> {
  const featuresOf = createFeatureReader(texts.length, languages);
  const counts = new Map<string, number>();
  for (const text of texts) {
    for (const group of featuresOf(text))
      for (const feature of group.keys()) counts.set(feature, (counts.get(feature) ?? 0) + 1);
    if (counts.size > LIMITS.features)
      throw new HoldallError(
        "LIMIT_EXCEEDED",
        `The examples hold more than ${LIMITS.features} different words, pairs and runs of letters. Use fewer or shorter ones.`,
      );
    await pace();
  }
  return { features: [...counts.keys()], counts: [...counts.values()], languages };
}

/**
 * A function from text to its tf-idf vector. Features that no example has still count towards the length,
 * so unfamiliar text gives a short vector and low scores.
 */
export function createVectoriser(
  { features, counts, languages = [] }: Vocabulary,
  examples: number,
): (text: string) => Vector {
  const featuresOf = createFeatureReader(examples, languages);
  const positions = new Map(features.map((feature, position) => [feature, position]));
  const rarity = (count: number): number => (Math.log((examples + 1) / (count + 1)) + 1) ** RARITY_POWER;
  const rarities = Float64Array.from(counts, rarity);
  const unknown = rarity(0);
  return (text) => {
    const groups = featuresOf(text);
    const found: number[] = [];
    const values: number[] = [];
    for (const group of groups) {
      const start = values.length;
      let squares = 0;
      for (const [feature, weight] of group) {
        const position = positions.get(feature);
        const value = weight * (position === undefined ? unknown : (rarities[position] as number));
        squares += value * value;
        if (position === undefined) continue;
        found.push(position);
        values.push(value);
      }
      const length = Math.sqrt(squares * groups.length);
      for (let i = start; i < values.length; i++) values[i] = (values[i] as number) / length;
    }
    return { positions: Int32Array.from(found), values: Float32Array.from(values) };
  };
}
