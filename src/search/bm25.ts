const SATURATION = 1.0;
const LENGTH_WEIGHT = 0.4;
const FILTER_SIZE = 4096;

/**
 * The BM25 score of each text, from the statistics of these texts alone. A text without a query term scores 0.
 * A scan of packed terms needs no inverted index to keep up to date, and reads millions of terms in milliseconds.
 */
export function bm25(query: readonly number[], texts: readonly { terms: Uint32Array }[]): Float64Array {
  const wanted = new Map(
    [...new Set(query)].map((term) => [term, { holders: [] as number[], counts: [] as number[] }]),
  );
  const mayMatch = new Uint8Array(FILTER_SIZE);
  for (const term of wanted.keys()) mayMatch[term & (FILTER_SIZE - 1)] = 1;

  let totalLength = 0;
  texts.forEach(({ terms }, text) => {
    totalLength += terms.length;
    for (let i = 0; i < terms.length; i++) {
      const term = terms[i] as number;
      const found = mayMatch[term & (FILTER_SIZE - 1)] ? wanted.get(term) : undefined;
      if (!found) continue;
      if (found.holders.at(-1) === text) (found.counts[found.counts.length - 1] as number)++;
      else {
        found.holders.push(text);
        found.counts.push(1);
      }
    }
  });

  const scores = new Float64Array(texts.length);
  const meanLength = totalLength / texts.length;
  for (const { holders, counts } of wanted.values()) {
    const rarity = Math.log(1 + (texts.length - holders.length + 0.5) / (holders.length + 0.5));
    holders.forEach((text, i) => {
      const count = counts[i] ?? 0;
      const length = 1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * (texts[text]?.terms.length ?? 0)) / meanLength;
      (scores[text] as number) += (rarity * count * (SATURATION + 1)) / (count + SATURATION * length);
    });
  }
  return scores;
}
