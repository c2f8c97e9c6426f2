import type { Query } from "./query.ts";

const LENGTH_WEIGHT = 0.6;
const FILTER_SIZE = 4096;

type Texts = readonly { terms: Uint32Array }[];

/** Where one query term occurs: the positions of the texts that hold it, in order, and how often each does. */
export interface Postings {
  holders: number[];
  counts: number[];
}

/** A scan of packed terms needs no inverted index to keep up to date, and reads millions of terms in milliseconds. */
export function postingsOf(query: Query, texts: Texts): Postings[] {
  const wanted = new Map<number, Postings>(query.terms.map((term) => [term, { holders: [], counts: [] }]));
  const postings = [...wanted.values()];
  for (const [form, term] of query.forms ?? []) {
    const shared = wanted.get(term);
    if (shared && !wanted.has(form)) wanted.set(form, shared);
  }
  const mayMatch = new Uint8Array(FILTER_SIZE);
  for (const term of wanted.keys()) mayMatch[term & (FILTER_SIZE - 1)] = 1;
  texts.forEach(({ terms }, text) => {
    for (let i = 0; i < terms.length; i++) {
      const term = terms[i] as number;
      const found = mayMatch[term & (FILTER_SIZE - 1)] ? wanted.get(term) : undefined;
      if (found) addPosting(found, text, 1);
    }
  });
  return postings;
}

export function addPosting({ holders, counts }: Postings, holder: number, count: number): void {
  if (holders.at(-1) === holder) (counts[counts.length - 1] as number) += count;
  else {
    holders.push(holder);
    counts.push(count);
  }
}

/** The BM25 score of each of `total` texts, from their own statistics alone. `lengthOf` is relative to the mean. */
export function bm25(postings: readonly Postings[], total: number, lengthOf: (text: number) => number): Float64Array {
  const scores = new Float64Array(total);
  for (const { holders, counts } of postings) {
    const rarity = Math.log(1 + (total - holders.length + 0.5) / (holders.length + 0.5));
    holders.forEach((text, i) => {
      const count = counts[i] ?? 0;
      (scores[text] as number) += (rarity * count) / (count + 1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengthOf(text));
    });
  }
  return scores;
}

export function scoreTexts(postings: readonly Postings[], texts: Texts): Float64Array {
  const meanLength = texts.reduce((sum, { terms }) => sum + terms.length, 0) / texts.length;
  return bm25(postings, texts.length, (text) => (texts[text]?.terms.length ?? 0) / meanLength);
}
