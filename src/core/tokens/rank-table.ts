// A vocabulary's ranks as one string that needs no indexing. Putting 200,000 tokens in a Map would take a new process
// longer than all the rest of its first call, and the collector would walk them ever after.

/** The records of one bucket follow one another. Each has the token's length, two characters of its rank, and the token. */
export interface RankTable {
  records: string;
  /** Where each bucket starts, and where the last ends. */
  starts: number[];
}

const BUCKET_BITS = 16;
const HEAD = 3;
/** A rank is written in two digits of this many bits, which keeps them clear of the surrogates. */
const DIGIT_BITS = 9;

function bucketOf(token: string): number {
  let hash = 0;
  for (let i = 0; i < token.length; i++) hash = Math.imul(hash + token.charCodeAt(i) + 1, 0x9e3779b1) ^ (hash >>> 15);
  return hash >>> (32 - BUCKET_BITS);
}

/** The build calls this. Commoner tokens have lower ranks, so given in that order they come first in their buckets. */
export function rankTableOf(ranks: Iterable<[token: string, rank: number]>): RankTable {
  const buckets = new Array<string>(2 ** BUCKET_BITS).fill("");
  for (const [token, rank] of ranks)
    buckets[bucketOf(token)] += String.fromCharCode(token.length, rank >> DIGIT_BITS, rank % 2 ** DIGIT_BITS) + token;
  let end = 0;
  return { records: buckets.join(""), starts: [0, ...buckets.map(({ length }) => (end += length))] };
}

export function rankIn({ records, starts }: RankTable, token: string): number | undefined {
  const bucket = bucketOf(token);
  for (let at = starts[bucket] as number; at < (starts[bucket + 1] as number); at += HEAD + records.charCodeAt(at))
    if (records.charCodeAt(at) === token.length && records.startsWith(token, at + HEAD))
      return (records.charCodeAt(at + 1) << DIGIT_BITS) + records.charCodeAt(at + 2);
  return undefined;
}
