import { findNames } from "../../core/clips/names.ts";

/** The first id or path that a model wrote and its source lacks. Dates and amounts are left out: a model may rightly rewrite or add them up. */
export function inventedIdentifier(written: string, source: string): string | undefined {
  const known = source.toLowerCase();
  return [...findNames(written)].find(([name, kind]) => {
    const isProse = /^[a-z]+(\/[a-z]+)+$|^\d+-[a-z]+$/i.test(name);
    const isIdentifier = kind === "id" || kind === "path" || (kind === "word" && name.includes("_"));
    return isIdentifier && !isProse && !known.includes(name.toLowerCase());
  })?.[0];
}
