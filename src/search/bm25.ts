import { createTermReader } from "./terms.ts";

const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;

/** The BM25 score of each text for a query, in one pass and with no index. A text without a query term scores 0. */
export function bm25(query: string, texts: readonly string[]): number[] {
  const termsOf = createTermReader();
  const textsWith = new Map(termsOf(query).map((term) => [term, 0]));
  const documents = texts.map((text) => {
    const terms = termsOf(text);
    const counts = new Map<string, number>();
    for (const term of terms) if (textsWith.has(term)) counts.set(term, (counts.get(term) ?? 0) + 1);
    for (const term of counts.keys()) textsWith.set(term, (textsWith.get(term) ?? 0) + 1);
    return { length: terms.length, counts };
  });
  const meanLength = documents.reduce((sum, { length }) => sum + length, 0) / documents.length;
  return documents.map(({ length, counts }) => {
    let score = 0;
    for (const [term, count] of counts) {
      const holders = textsWith.get(term) ?? 0;
      const rarity = Math.log(1 + (texts.length - holders + 0.5) / (holders + 0.5));
      score +=
        (rarity * count * (SATURATION + 1)) /
        (count + SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * length) / meanLength));
    }
    return score;
  });
}
