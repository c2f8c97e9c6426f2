import { invalidOption } from "../error.ts";
import { checkOptionNames, checkTokens } from "../pack/options.ts";
import { DEFAULT_QUERY_BUDGET } from "../recall/passages.ts";
import type { Fill } from "../search/select.ts";
import { countO200k } from "../tokens/o200k.ts";

export interface SearchOptions {
  /** The most tokens of text to return. Default: 2,000. */
  budget?: number | undefined;
  /** The most passages to return. */
  limit?: number | undefined;
}

export function fillOf(query: unknown, options: SearchOptions, otherNames: string[] = []): Fill {
  if (typeof query !== "string") throw invalidOption("query", query, "a string");
  checkOptionNames(options, ["budget", "limit", ...otherNames]);
  const { budget = DEFAULT_QUERY_BUDGET, limit } = options;
  checkTokens("budget", budget);
  if (limit !== undefined && !(Number.isSafeInteger(limit) && limit > 0))
    throw invalidOption("limit", limit, "a whole number, 1 or more");
  return { budget, limit, count: countO200k };
}
