// Some intents are about not wanting something: "don't send me emails", "stop the newsletter". A message that forbids the
// same thing asks for such an intent, so the router learns what each intent's examples want to be rid of.
import type { Language } from "../core/search/languages.ts";
import { readReply } from "../core/search/replies.ts";
import { createTermReader, folded } from "../core/search/terms.ts";
import { prohibitionsIn } from "./prohibitions.ts";

/** Verbs that put an end to what they name. It matches folded words. */
const ENDS =
  /^(?:stop|cancel|abort|terminat|unsubscrib|delet|remov|disabl|deactivat|end$|close$|block$|stornier|kundig|losch|beend|abbestell|anul|elimin|annul|resili|supprim|arret|disdi|opzeg|verwijder)/;

export const endsSomething = (word: string): boolean => ENDS.test(folded(word));

/** What an example that forbids a term, or puts an end to it, counts against one that asks for it. */
const AGAINST = 2;
/** With so many examples that do nothing but forbid a term, the intent covers that too, as "sync" may cover "stop syncing". */
const LEAST_BARE = 2;

/** The terms that the examples forbid or put an end to, unless they far more often ask for them. */
export function learnUnwanted(examples: readonly string[], languages: readonly Language[]): string[] {
  const termsOf = createTermReader();
  const balance = new Map<string, number>();
  const bare = new Map<string, number>();
  const add = (counts: Map<string, number>, words: string[], amount: number): void => {
    for (const term of new Set(termsOf(words.join(" ")))) counts.set(term, (counts.get(term) ?? 0) + amount);
  };
  for (const example of examples) {
    const { actions, rest } = prohibitionsIn(example, languages);
    const forbidden = actions.flatMap((action) => readReply(action, languages).telling);
    const asked = readReply(rest, languages).telling;
    if (asked.length === 0) add(bare, forbidden, 1);
    const verb = asked.findIndex(endsSomething);
    const ended = verb < 0 ? [] : asked.splice(verb + 1, 2).filter((word) => !endsSomething(word));
    add(balance, [...forbidden, ...ended], AGAINST);
    add(balance, asked, -1);
  }
  const isUnwanted = (term: string): boolean => (balance.get(term) ?? 0) >= 0 || (bare.get(term) ?? 0) >= LEAST_BARE;
  return [...balance.keys()].filter(isUnwanted).sort();
}
