// Reads figures of usage from a reply. Every reply passes through here, so it is searched and not parsed: a thousand of
// them at once must take no memory to speak of.

/** Longer than any match, since one may lie across two chunks. */
const OVERLAP = 48;
const decoder = new TextDecoder();

/** Takes a reply's chunks. A stream may give a figure several times, and the last one counts. */
type Watch = (onFound: (tokens: number) => void) => (chunk: Uint8Array) => void;

function watchFields(...names: string[]): Watch {
  // In a JSON string a quote has a backslash before it, so a model's words cannot match.
  const field = new RegExp(`"(?:${names.join("|")})": ?(\\d{1,9})\\D`, "g");
  return (onFound) => {
    let tail = "";
    return (chunk) => {
      for (const [, tokens] of (tail + decoder.decode(chunk)).matchAll(field)) onFound(Number(tokens));
      // The end is decoded again, since a slice of the whole text would keep all of it in memory.
      tail = (tail + decoder.decode(chunk.subarray(-OVERLAP))).slice(-OVERLAP);
    };
  };
}

export const watchCachedTokens = watchFields(
  "cached_tokens",
  "cache_read_input_tokens",
  "cachedContentTokenCount",
  "cacheReadInputTokens",
  "prompt_cache_hit_tokens",
);

/** Only these fields, of Chat Completions and of Ollama, always hold the whole prompt's size. */
export const watchPromptTokens = watchFields("prompt_tokens", "prompt_eval_count");
