// What an action relied on, and what of it a request lacked.

/** The share of a record's other values that must stand with its id. */
const RECORD_SHARE = 0.75;

/** All of it came from the history, and is not in the system prompt, tools or pins. */
export interface Needs {
  /** The action's ids, paths, dates and code names. */
  needs: string[];
  /** The ids among them that came from records. Each choice is the keys of one record's fields, and any will do. */
  records: { id: string; choices: string[][] }[];
  /** The lines that its arguments copied. */
  quotes: string[];
}

/** What the next action relied on and could not see. */
export type Lacks = ReturnType<typeof lacksOf>;

/** `isVisible` says whether some text of the request shows a value, a field's key or a line. */
export function lacksOf({ needs, records, quotes }: Needs, isVisible: (shown: string) => boolean) {
  const isMet = (keys: string[]): boolean => keys.filter(isVisible).length >= keys.length * RECORD_SHARE;
  const unmet = records.filter(({ choices }) => !choices.some(isMet));
  return {
    /** Values that were nowhere in the request. */
    missing: needs.filter((value) => !isVisible(value)),
    /** Ids whose records were not there. */
    missingRecords: unmet.map(({ id }) => id),
    /** The keys of the fields that those records lacked. */
    missingFields: unmet.flatMap(({ choices }) => choices[0]?.filter((key) => !isVisible(key)) ?? []),
    /** Quoted lines that were not there whole. */
    missingLines: quotes.filter((line) => !isVisible(line)),
  };
}

export const isBackable = ({ needs, quotes }: Pick<Needs, "needs" | "quotes">): boolean =>
  needs.length > 0 || quotes.length > 0;

export const lacksAnything = ({ missing, missingRecords, missingLines }: Lacks): boolean =>
  missing.length > 0 || missingRecords.length > 0 || missingLines.length > 0;

/** The ids that were visible, but without their records. */
export const bareIds = ({ missing, missingRecords }: Lacks): string[] =>
  missingRecords.filter((id) => !missing.includes(id));
