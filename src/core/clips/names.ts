// Finds the names in a text: the ids, paths, dates and words of code that a model must copy and cannot guess.
import { LRUCache } from "lru-cache";

/** `word` is a word of code, such as `loadAll`. `capitals` may be a booking code, or only a shout. */
export type NameKind = "id" | "path" | "date" | "time" | "word" | "capitals";

export type Names = ReadonlyMap<string, NameKind>;

// Scripts without spaces are left out of words, so that an id set in Chinese or Thai text stands clear.
const LETTER = String.raw`\w\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f`;
const IN_WORD = `[${LETTER}./@+-]`;
/** Most words are plain, and the pattern passes them far faster than code could. */
const NOT_PLAIN = `(?![A-Z]?[a-z]{1,24}\\.?(?!${IN_WORD}))`;
const CANDIDATE = new RegExp(
  `(?<![${LETTER}])(?:${[
    String.raw`(\d{2,4}[年년] ?\d{1,2}[月월] ?\d{1,2}[日号일])`,
    "(https?://[!#-&*-;=?-Z_a-z~]{4,200})",
    String.raw`[A-Z]:\\[${LETTER}.\\-]{2,400}`,
    String.raw`(?:~/|\.{1,2}/|(?<!<)[/#+.])?(?<!</)${NOT_PLAIN}[${LETTER}]${IN_WORD}{2,400}(?::\d\d(?::\d\d)?Z?)?`,
  ].join("|")})`,
  "g",
);
const DATE = /^(\d{4}-\d\d-\d\d|\d{1,2}[./]\d{1,2}[./]\d{2,4}$|\d{4}\/\d\d?\/\d\d?$)/;
const PATH =
  /\\|\/.*[/._]|[._].*\/|\.([cm]?[jt]sx?|py|rs|go|java|kt|rb|php|[ch]|cpp|cs|sh|sql|md|txt|json|ya?ml|toml|ini|cfg|env|lock|xml|html|css|csv|pdf|docx?|xlsx?|png|jpg)$/;
/** `12px`, `#ff4444`, `0x72ca34ab`: the shape of an id, but never looked up. */
const MEASURE = /^([\d.]{1,5}[a-z]{1,3}|#(?=.*[a-f])[\da-f]{3,6}|0x[\da-f]{8,16})$/;
const ID = /[A-Za-z][-_]?\d|\d[-_]?[A-Za-z]|^[#+]?\d[\d-]{4,}$|@|^#\d/;
const WORD = /[^_]_|_[^_]|[a-z][A-Z]|[a-z]{2}[./][A-Za-z]|[A-Z]{2}\.[a-z]{2}/;
const CAPITALS = /^[A-Z]{5,10}$/;
const LENGTH = { least: 4, most: 200 };
/** Of a longer text, only the two ends are searched. */
export const MOST_SEARCHED = 100_000;

export function kindOf(word: string): NameKind | undefined {
  if (word.length < LENGTH.least || word.length > LENGTH.most) return undefined;
  if (DATE.test(word)) return word.includes(":") ? "time" : "date";
  if (PATH.test(word)) return "path";
  if (MEASURE.test(word)) return undefined;
  if (ID.test(word)) return "id";
  return WORD.test(word) ? "word" : CAPITALS.test(word) ? "capitals" : undefined;
}

/** The distinct names in a text, in order. */
export function findNames(text: string): Names {
  const names = new Map<string, NameKind>();
  for (let match = CANDIDATE.exec(text); match; match = CANDIDATE.exec(text)) {
    const { 0: word, 1: date, 2: url } = match;
    // After a backslash, the first letters belong to an escape.
    const unescaped = text[match.index - 1] === "\\" ? word.replace(/^([nt]|u[\da-f]{4})/, "") : word;
    const name = unescaped.replace(/[.,;:+@\\-]{1,8}$/, "");
    if (names.has(name)) continue;
    const kind = date ? "date" : url ? "path" : kindOf(name);
    const isQuoted = text[match.index - 1] === '"' && text[match.index + word.length] === '"';
    // A field's name is no use without its record, and the tool's schema has it anyway.
    const isKey = isQuoted && !/\d{3}|[/.]/.test(name) && text[match.index + word.length + 1] === ":";
    if (kind && !isKey) names.set(name, kind === "capitals" && isQuoted ? "id" : kind);
  }
  return names;
}

function twoEnds(text: string): string {
  if (text.length <= MOST_SEARCHED) return text;
  // Both are cut at a gap, so that no name is cut in two.
  const head = text.slice(0, MOST_SEARCHED / 2);
  const tail = text.slice(-MOST_SEARCHED / 2);
  const headEnd = Math.max(head.lastIndexOf(" "), head.lastIndexOf(","), 0);
  return `${head.slice(0, headEnd)}\n${tail.slice(tail.search(/[\s,]|$/))}`;
}

/** One cut searches most of what the last one did. A record keeps its holder's text alive, and so pays for it. */
const cache = new LRUCache<{ text: string }, Names>({
  maxSize: 3 * 2 ** 20,
  sizeCalculation: (names, { text }) => 300 + 2 * text.length + 80 * names.size,
});

const namesOfClips = new WeakMap<object, Names>();

/** A clip's names are kept for as long as its reading is. */
export function namesOfClip(clip: { readonly text: string }): Names {
  let names = namesOfClips.get(clip);
  if (!names) {
    names = findNames(twoEnds(clip.text));
    namesOfClips.set(clip, names);
  }
  return names;
}

/** The names in a piece. */
export function namesOf(holder: { readonly text: string }): Names {
  let names = cache.get(holder);
  if (!names) {
    names = findNames(twoEnds(holder.text));
    cache.set(holder, names);
  }
  return names;
}
