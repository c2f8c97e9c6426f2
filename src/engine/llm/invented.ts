import { findValues } from "../../core/digest/find-values.ts";

/** The first id or path that a model wrote and its source lacks. Dates and amounts are left out: a model may rightly rewrite or add them up. */
export function inventedIdentifier(written: string, source: string): string | undefined {
  const known = source.toLowerCase();
  let invented: string | undefined;
  findValues(written, (value, kind) => {
    const isProse = /^[a-z]+(\/[a-z]+)+$|^\d+-[a-z]+$/i.test(value);
    const isIdentifier = kind === "id" || kind === "path" || (kind === "name" && value.includes("_"));
    if (isIdentifier && !isProse && !known.includes(value.toLowerCase())) invented ??= value;
  });
  return invented;
}
