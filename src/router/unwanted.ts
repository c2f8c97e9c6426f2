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

/** The terms that the examples forbid or put an end to, unless they far more often ask for them. */
export function learnUnwanted(examples: readonly string[], languages: readonly Language[]): string[] {
  const termsOf = createTermReader();
  const balance = new Map<string, number>();
  const add = (words: string[], amount: number): void => {
    for (const term of termsOf(words.join(" "))) balance.set(term, (balance.get(term) ?? 0) + amount);
  };
  for (const example of examples) {
    const { actions, rest } = prohibitionsIn(example, languages);
    for (const action of actions) add(readReply(action, languages).telling, 2);
    const asked = readReply(rest, languages).telling;
    const verb = asked.findIndex(endsSomething);
    const ended = verb < 0 ? [] : asked.splice(verb + 1, 2);
    add(
      ended.filter((word) => !endsSomething(word)),
      2,
    );
    add(asked, -1);
  }
  return [...balance].flatMap(([term, amount]) => (amount >= 0 ? term : [])).sort();
}
