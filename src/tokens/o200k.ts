import { clearMergeCache, countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { codePointStart } from "../text/boundary.ts";

/** `<|endoftext|>` in a message is ordinary text. */
const AS_TEXT = { disallowedSpecial: new Set<string>() };
/** The tokenizer's pattern overflows the stack on very long unbroken runs. */
const SLICE = 32_768;
/** The tokenizer's own cache keeps whole inputs alive, so it is emptied after this many bytes. */
const RETAINED_BYTES = 48 * 2 ** 20;

let retained = 0;

/** Tokens never span the start of a word that follows a space, so slicing there changes no count. */
function sliceEnd(text: string, start: number): number {
  const limit = start + SLICE;
  if (limit >= text.length) return text.length;
  for (let at = limit; at > limit - 512; at--) {
    if (text[at] === " " && /\S \S/.test(text.slice(at - 1, at + 2))) return at;
  }
  return codePointStart(text, limit);
}

export function countO200k(text: string): number {
  let tokens = 0;
  for (let start = 0; start < text.length; ) {
    const end = sliceEnd(text, start);
    const counted = countTokens(text.slice(start, end), AS_TEXT);
    tokens += counted;
    retained += (end - start) * 2 + counted * 8;
    if (retained > RETAINED_BYTES) {
      clearMergeCache();
      retained = 0;
    }
    start = end;
  }
  return tokens;
}
