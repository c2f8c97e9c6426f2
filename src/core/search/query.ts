// Reads a query in its language: which of its words carry meaning, and which other forms of them to look for.

import { detached } from "../../base/json/snapshot.ts";
import { addTo } from "../../base/lists.ts";
import { commonWordsOf, isCommonIn, type Language, tellLanguage } from "./languages.ts";
import stemmers from "./stemmers.cts";
import { createTermHasher, folded, isFiller, MOST_QUERY_CHARACTERS, queryTerms, wordsIn } from "./terms.ts";

export interface Query {
  /** Its words that carry meaning, as they were written. If it has only common words, those. */
  words: string[];
  /** The terms of those words, in order. */
  terms: number[];
  /** Whether a term is that of a common word in its language. */
  isCommon(term: number): boolean;
  /** The languages to stem it in, besides English. */
  languages: OtherLanguage[];
  /** From the terms of other forms of its words, to the term that each stands for. */
  forms?: ReadonlyMap<number, number>;
}

/** `likely` are the languages of what is searched, the likeliest first. A query that is too short to tell is taken to be in that one. */
export function readQuery(given: string, likely: readonly Language[] = []): Query {
  const text = given.slice(0, MOST_QUERY_CHARACTERS);
  const termsOf = createTermHasher();
  const told = tellLanguage(termsOf(text), likely);
  const language = told ?? likely[0] ?? "en";
  // Related languages are easily taken for each other, but English is not, and another stemmer would only blur its words.
  const languages = told === "en" ? [] : [...new Set([language, ...likely])].filter((each) => each !== "en");
  const all = wordsIn(text);
  if (language === "en")
    return {
      words: all.filter((word) => !termsOf(word).every(isFiller)),
      terms: queryTerms(text),
      isCommon: isFiller,
      languages,
    };
  // A query that could not be told may be English after all. The accent keeps the French "thé" from passing for "the".
  const isCommonWord = (word: string): boolean =>
    commonWordsOf(language).has(folded(word)) || (!told && commonWordsOf("en").has(word.toLowerCase()));
  const telling = all.filter((word) => !isCommonWord(word));
  const words = telling.length > 0 ? telling : all;
  return { words, terms: [...termsOf(words.join(" "))], isCommon: (term) => isCommonIn(language, term), languages };
}

// The index holds the same terms whatever a text's language. Other languages are stemmed on the query's side: each of its
// words is widened to the forms that the searched texts have. So nothing stored depends on a guess about language.

type OtherLanguage = Exclude<Language, "en">;

/** A stemmer knows an ending only with its accents, which people often leave out, so the commonest are put back. */
const ACCENTED: Partial<Record<OtherLanguage, (word: string) => string>> = {
  es: (word) => word.replace(/ion$/, "ión"),
  fr: (word) => word.replace(/ees?$/, "ée"),
  pt: (word) => word.replace(/(?:ao|[õo]es)$/, "ão").replace(/cão$/, "ção"),
};

/** It takes a word in lower case, and gives its stem without accents. */
const stemOf = (word: string, language: OtherLanguage): string =>
  folded(stemmers[language]().stemmer(ACCENTED[language]?.(word) ?? word));

/** Words are filed by so many of their first letters. A shorter stem would join words that are unrelated. */
const LEAST_STEM = 3;
const INFLECTABLE = /^[\p{sc=Latin}\p{sc=Cyrillic}]+$/u;

const spellingOf = (word: string): string => word.normalize("NFKC").toLowerCase();

/** The distinct words of some texts. */
export class WordList {
  /** Each word in lower case with its folded form, by the first letters of that. */
  readonly #filed = new Map<string, [word: string, plain: string][]>();
  readonly #seen = new Set<string>();

  get size(): number {
    return this.#seen.size;
  }

  add(text: string): void {
    for (const written of wordsIn(text.toLowerCase())) {
      if (this.#seen.has(written)) continue;
      // A slice of a string keeps the whole text in memory, so the word is copied.
      const copy = detached(written);
      this.#seen.add(copy);
      const word = spellingOf(copy);
      if (!INFLECTABLE.test(word)) continue;
      const plain = folded(word);
      addTo(this.#filed, plain.slice(0, LEAST_STEM), [word, plain]);
    }
  }

  /** The listed words that have the same stem as this one. */
  formsOf(written: string, language: OtherLanguage): string[] {
    const word = spellingOf(written);
    if (!INFLECTABLE.test(word)) return [];
    const stem = stemOf(word, language);
    if (stem.length < LEAST_STEM) return [];
    // A stemmer may respell a stem's end, as in chevaux and cheval. Only words that share the rest are worth stemming.
    const start = stem.slice(0, -2);
    const filed = this.#filed.get(stem.slice(0, LEAST_STEM)) ?? [];
    return filed.flatMap(([form, plain]) => (plain.startsWith(start) && stemOf(form, language) === stem ? form : []));
  }
}

/** The query, widened to the forms that its words have in a list. */
export function withForms(query: Query, listed: WordList): Query {
  const termsOf = createTermHasher();
  const forms = new Map<number, number>();
  for (const word of new Set(query.words)) {
    const [term = 0] = termsOf(word);
    for (const form of query.languages.flatMap((language) => listed.formsOf(word, language)))
      forms.set(termsOf(form)[0] ?? term, term);
  }
  return { ...query, forms };
}
