// Reads from a reply how many input tokens the provider took from its cache. Every reply passes through here, so it is
// searched and not parsed: a thousand of them at once must take no memory to speak of.

/** In a JSON string a quote has a backslash before it, so a model's words cannot match. */
const FIELD =
  /"(?:cached_tokens|cache_read_input_tokens|cachedContentTokenCount|cacheReadInputTokens|prompt_cache_hit_tokens)": ?(\d{1,9})\D/g;
/** Longer than any match, since one may lie across two chunks. */
const OVERLAP = 48;

/** Returns what takes the reply's chunks. A stream may give the figure several times, and the last one counts. */
export function watchCachedTokens(onFound: (tokens: number) => void): (chunk: Buffer) => void {
  let tail = "";
  return (chunk) => {
    for (const [, tokens] of (tail + chunk.toString("latin1")).matchAll(FIELD)) onFound(Number(tokens));
    // The end is decoded again, since a slice of the whole text would keep all of it in memory.
    tail = (tail + chunk.subarray(-OVERLAP).toString("latin1")).slice(-OVERLAP);
  };
}
