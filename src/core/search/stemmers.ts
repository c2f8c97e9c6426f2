// Snowball's stemmers. English is not here, since stored terms are already stemmed as English.
import { stemmer as danish } from "@orama/stemmers/danish";
import { stemmer as dutch } from "@orama/stemmers/dutch";
import { stemmer as finnish } from "@orama/stemmers/finnish";
import { stemmer as french } from "@orama/stemmers/french";
import { stemmer as german } from "@orama/stemmers/german";
import { stemmer as hungarian } from "@orama/stemmers/hungarian";
import { stemmer as italian } from "@orama/stemmers/italian";
import { stemmer as norwegian } from "@orama/stemmers/norwegian";
import { stemmer as portuguese } from "@orama/stemmers/portuguese";
import { stemmer as romanian } from "@orama/stemmers/romanian";
import { stemmer as russian } from "@orama/stemmers/russian";
import { stemmer as spanish } from "@orama/stemmers/spanish";
import { stemmer as swedish } from "@orama/stemmers/swedish";
import type { Language } from "./languages.ts";
import { folded } from "./terms.ts";

export type OtherLanguage = Exclude<Language, "en">;

/** A stemmer knows an ending only with its accents, which people often leave out, so the commonest are put back. */
const STEMMERS: Record<OtherLanguage, (word: string) => string> = {
  da: danish,
  de: german,
  es: (word) => spanish(word.replace(/ion$/, "ión")),
  fi: finnish,
  fr: (word) => french(word.replace(/ees?$/, "ée")),
  hu: hungarian,
  it: italian,
  nl: dutch,
  no: norwegian,
  pt: (word) => portuguese(word.replace(/(?:ao|[õo]es)$/, "ão").replace(/cão$/, "ção")),
  ro: romanian,
  ru: russian,
  sv: swedish,
};

/** It takes a word in lower case, and gives its stem without accents. */
export const stemOf = (word: string, language: OtherLanguage): string => folded(STEMMERS[language](word));
