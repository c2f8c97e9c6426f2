// Values are compared word by word, so that quotes, spacing and a table's escapes make no difference.

/** An id, a path, a date or a decimal number is one word. */
export const WORD = /[\p{L}\p{N}]{1,200}(?:[-_./@]{1,3}[\p{L}\p{N}]{1,200}){0,40}/gu;

/** Parsing turns `1.50` into `1.5`, so the two are the same word. */
export const plainWord = (word: string): string =>
  word.endsWith("0") && /^\d+\.\d+$/.test(word) ? String(Number(word)) : word;

export const wordsIn = (text: string): string[] => (text.match(WORD) ?? []).map(plainWord);
