import { findNames } from "../../core/clips/names.ts";

/** Words and times that have the shape of a path or an id: "día/noche/tarde", "3-tägige", "14h30". */
const PROSE = /^\p{L}+(\/\p{L}+)+$|^\d+(-\p{L}+)+$|^\d{1,2}h\d\d$/u;

/** The first id or path that a model wrote and its source lacks. Dates and amounts are left out: a model may rightly rewrite or add them up. */
export function inventedIdentifier(written: string, source: string): string | undefined {
  const known = source.toLowerCase();
  return [...findNames(written)].find(([name, kind]) => {
    const isProse = PROSE.test(name);
    const isIdentifier = kind === "id" || kind === "path" || (kind === "word" && name.includes("_"));
    return isIdentifier && !isProse && !known.includes(name.toLowerCase());
  })?.[0];
}
