import { HoldallError, invalidOption, invalidRequest } from "../../base/errors.ts";
import { dig, isObject, type JsonObject, parseJson } from "../../base/json/object.ts";
import type { LockedScope } from "../passages/scopes.ts";
import { createBreather } from "../waiting.ts";
import {
  checkStatement,
  type FactRecord,
  keyHash,
  readFacts,
  type Statement,
  type Stored,
  sameTextHash,
} from "./fact.ts";
import { FactSet, stateFact } from "./fact-set.ts";
import type { Forget } from "./forget.ts";
import { fromMarkdown } from "./markdown.ts";

export const EXPORT_VERSION = 1;
const MOST_CHARACTERS = 16_000_000;
const MOST_FACTS = 20_000;

export interface Imported {
  /** New facts and new values. */
  added: number;
  unchanged: number;
  forgotten: number;
}

/** A statement, and the fact that its line was exported from. */
export type Line = Statement & { id: unknown };

function itemsOfJson(text: string): { place: string; item: unknown }[] {
  const parsed = parseJson(text);
  if (parsed === undefined)
    throw new HoldallError(
      "INVALID_REQUEST",
      "The text starts as JSON does, but is not valid JSON. It may be cut off.",
    );
  const version = dig(parsed, "version");
  if (Number(version) > EXPORT_VERSION)
    throw new HoldallError(
      "INVALID_REQUEST",
      `The export has version ${version}, and this release reads up to ${EXPORT_VERSION}. Upgrade Holdall.`,
    );
  const facts = isObject(parsed) ? parsed.facts : parsed;
  if (!Array.isArray(facts)) throw invalidRequest("facts", facts, "a list");
  return facts.map((item, i) => ({ place: `facts[${i}].`, item: typeof item === "string" ? { text: item } : item }));
}

function timeIn(item: JsonObject, field: string, place: string): number | undefined {
  const value = item[field] ?? undefined;
  if (value === undefined) return undefined;
  // 01/02/2026 could be either of two days, and a time without a zone any of many hours.
  const time =
    typeof value === "string" && /^(\d{4}|[+-]\d{6})-\d\d-\d\d(T[\d:.]+(Z|[+-]\d\d:\d\d))?$/.test(value)
      ? Date.parse(value)
      : Number.NaN;
  if (Number.isNaN(time))
    throw invalidOption(`${place}${field}`, value, "a date such as 2026-03-09 or 2026-03-09T08:00:00Z");
  return time;
}

/** Checks the whole text before anything is written. */
export function parseImport(given: unknown, isShared = false): Line[] {
  if (typeof given !== "string") throw invalidOption("text", given, "a string of Markdown or JSON");
  const tooLarge = new HoldallError(
    "LIMIT_EXCEEDED",
    `One import takes up to ${MOST_FACTS} facts and ${MOST_CHARACTERS} characters. Split it.`,
  );
  if (given.length > MOST_CHARACTERS) throw tooLarge;
  const text = given.replace(/^\ufeff/, "");
  const items = /^\s*(\{|\[\s*[{"\]])/.test(text) ? itemsOfJson(text) : fromMarkdown(text);
  if (items.length > MOST_FACTS) throw tooLarge;
  const now = Date.now();
  return items.map(({ place, item }) => {
    if (!isObject(item)) throw invalidRequest(place.slice(0, -1), item, "an object with a text");
    const [kind, key, pinned] = [item.kind ?? undefined, item.key ?? undefined, item.pinned ?? undefined];
    const [session, ref] = [dig(item, "source", "session"), dig(item, "source", "ref")];
    const message = typeof session === "string" && typeof ref === "string" ? { session, ref } : undefined;
    // A shared scope must not point into a user's sessions.
    const origin = isShared && {
      author: item.author ?? undefined,
      source: message ? undefined : (item.source ?? undefined),
    };
    checkStatement({ text: item.text, kind, key, pinned, ...origin }, place);
    return {
      ...({ text: item.text, kind, key, pinned, source: message, ...origin } as Statement),
      id: item.id,
      at: timeIn(item, "at", place) ?? now,
      expiresAt: timeIn(item, "expiresAt", place),
      supersededAt: timeIn(item, "supersededAt", place),
    };
  });
}

const sameKey = (a: string | undefined, b: string | undefined): boolean => (a && keyHash(a)) === (b && keyHash(b));

const saysTheSame = (fact: FactRecord, line: Line): boolean =>
  (fact.text === line.text || sameTextHash(fact.text) === sameTextHash(line.text)) && sameKey(fact.key, line.key);

/** The fact that now stands for one that was exported, through any edits since. */
function latestOf(fact: Stored | undefined, facts: ReadonlyMap<unknown, Stored>): Stored | undefined {
  const passed = new Set<Stored>();
  let latest = fact;
  while (latest?.editedTo && facts.has(latest.editedTo) && !passed.has(latest)) {
    passed.add(latest);
    latest = facts.get(latest.editedTo);
  }
  return latest;
}

/** The facts that no line repeats, edits or supersedes. */
export function unmentioned(facts: readonly Stored[], lines: readonly Line[]): Stored[] {
  const namesOf = ({ id, text, key }: Line): unknown[] => [id, key === undefined ? sameTextHash(text) : keyHash(key)];
  const mentioned = new Set(lines.flatMap((line) => [...namesOf(line), sameTextHash(line.text)]));
  return facts.filter((fact) => !namesOf(fact).some((name) => mentioned.has(name)));
}

/** Returns the ids of the facts that the lines stand for. With `replace` the lines are all current. */
async function stateLines(
  facts: FactSet,
  before: ReadonlyMap<unknown, Stored>,
  lines: readonly Line[],
  replace: boolean,
): Promise<Set<string>> {
  const breathe = createBreather();
  // A line that was copied to write another has the same id, and is no edit while the original stands.
  const spoken = new Set<unknown>();
  for (const line of lines) {
    const old = before.get(line.id);
    if (old && saysTheSame(old, line)) spoken.add(line.id);
    await breathe();
  }
  const listed = new Set<string>();
  for (const line of lines) {
    const { id, ...statement } = line;
    const old = before.get(id);
    const latest = latestOf(old, before);
    const restate = (): FactRecord => stateFact(facts, { ...statement, at: Math.max(statement.at, Date.now()) });
    let fact: FactRecord;
    if (old && !saysTheSame(old, line)) {
      const isEdit = latest && !spoken.has(id) && latest.supersededAt === undefined && !saysTheSame(latest, line);
      spoken.add(id);
      const superseded = isEdit ? facts.save({ ...latest, supersededAt: Date.now() }) : undefined;
      fact = restate();
      if (superseded) facts.save({ ...superseded, editedTo: fact.id });
    } else fact = old?.supersededAt === undefined ? stateFact(facts, statement) : old;
    // Otherwise an old file does not bring back what has since been superseded.
    if (replace && fact.supersededAt !== undefined && statement.supersededAt === undefined) fact = restate();
    listed.add(fact.id);
    await breathe();
  }
  return listed;
}

/** With `forget` the lines are the whole truth, and other facts are forgotten. */
export async function importLines(scope: LockedScope, lines: readonly Line[], forget?: Forget): Promise<Imported> {
  const { listed, added } = await FactSet.change(scope, async (facts) => {
    const before = new Map(facts.all().map((fact) => [fact.id, fact]));
    const ids = await stateLines(facts, before, lines, forget !== undefined);
    return { listed: ids, added: [...ids].filter((id) => !before.has(id)).length };
  });
  const missing = forget ? (await readFacts(scope.db, scope)).filter(({ id }) => !listed.has(id)) : [];
  await forget?.(missing);
  return { added, unchanged: listed.size - added, forgotten: missing.length };
}
