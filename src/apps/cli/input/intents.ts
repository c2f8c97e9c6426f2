import { describe, faultAt, HoldallError } from "../../../base/errors.ts";
import type { LabelledExample } from "../../../router/index.ts";
import { csvRows } from "./intents-csv.ts";
import { jsonRows } from "./intents-json.ts";
import type { Row } from "./intents-row.ts";
import type { Source } from "./read-text.ts";

function rowsOf(source: Source, known?: ReadonlySet<string>): Row[] {
  const isJson = !/\.[ct]sv$/i.test(source.name) && (/\.jsonl?$/i.test(source.name) || /^\s*[[{]/.test(source.text));
  const rows = isJson ? jsonRows(source) : csvRows(source, known);
  if (rows.length === 0) throw new HoldallError("INVALID_REQUEST", `${source.name} has no examples.`);
  for (const { place, text } of rows) if (!text) throw faultAt(place, "the text is blank. Fill it in or remove it");
  return rows.map((row) => ({ ...row, intent: row.intent?.normalize() ?? null }));
}

const looseSpelling = (name: string): string =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_-]+/g, " ")
    .replace(/\.$/, "");

/** The examples of each intent, from JSON, JSON Lines or CSV. */
export function readIntents(source: Source): Record<string, string[]> {
  const intents = new Map<string, string[]>();
  const spellings = new Map<string, string>();
  for (const { place, text, intent } of rowsOf(source)) {
    if (intent === null)
      throw faultAt(place, `${describe(text)} has no intent. Name one, or move it to the file for --calibrate`);
    // Two spellings would quietly become two intents that always tie.
    const earlier = spellings.get(looseSpelling(intent)) ?? intent;
    if (earlier !== intent)
      throw faultAt(
        place,
        `the intent ${describe(intent)} is nearly ${describe(earlier)}. Spell them alike, or rename one`,
      );
    spellings.set(looseSpelling(intent), intent);
    if (!intents.has(intent)) intents.set(intent, []);
    intents.get(intent)?.push(text);
  }
  return Object.fromEntries(intents);
}

/** Examples to calibrate on, in the same forms. One with no intent is out of scope. */
export function readLabelled(source: Source, intents: readonly string[]): LabelledExample[] {
  const known = new Set(intents);
  return rowsOf(source, known).map(({ place, text, intent }) => {
    if (intent === null || known.has(intent)) return { text, intent };
    throw faultAt(
      place,
      `the router has no intent ${describe(intent)}. For text that is out of scope, leave the intent blank or null`,
    );
  });
}
