import { describe, HoldallError, invalidOption } from "../../base/errors.ts";
import { isObject } from "../../base/json/object.ts";
import { LIMITS, limitExceeded } from "../../base/limits.ts";

export interface Section {
  /** Names the section in the report and in errors. It is not part of the text. */
  id: string;
  text: string;
  /** Higher wins; among equals, the earlier. Default: 0. */
  priority?: number | undefined;
  /** Always kept. */
  pinned?: boolean | undefined;
  /** May be shortened instead of dropped: prose to its start, and other text to whole records or lines. */
  truncatable?: boolean | undefined;
  /** The section is cut to this size first, whatever room there is. */
  maxTokens?: number | undefined;
}

/** Other fields are the caller's own, so that a passage or a database row can be a section as it is. */
const MISSPELLINGS = {
  pinned: /^(is_?)?pin(n?ed)?$/i,
  priority: /^prio(r?i?ti?y)?$/i,
  truncatable: /^truncat(e|e?able)$/i,
  maxTokens: /^max_?tokens?$/i,
  summarize: /^summari[sz](e|able)$/i,
};

function checkSpelling(section: object, place: string): void {
  for (const field of Object.keys(section)) {
    const [meant = field] = Object.entries(MISSPELLINGS).find(([, pattern]) => pattern.test(field)) ?? [];
    if (!(meant in section))
      throw new HoldallError("INVALID_OPTIONS", `${place} has the field ${describe(field)}. Did you mean ${meant}?`);
  }
}

function checkSection(section: unknown, place: string): asserts section is Section {
  if (!isObject(section)) throw invalidOption(place, section, "an object with an id and a text");
  checkSpelling(section, place);
  const { id, text, priority, maxTokens } = section;
  if (typeof id !== "string") throw invalidOption(`${place}.id`, id, "a string");
  if (typeof text !== "string") throw invalidOption(`${place}.text`, text, "a string");
  if (priority !== undefined && (typeof priority !== "number" || Number.isNaN(priority)))
    throw invalidOption(`${place}.priority`, priority, "a number");
  if (maxTokens !== undefined && !(typeof maxTokens === "number" && maxTokens >= 1)) {
    throw invalidOption(`${place}.maxTokens`, maxTokens, "a number of tokens, 1 or more");
  }
  for (const flag of ["pinned", "truncatable"]) {
    if (section[flag] !== undefined && typeof section[flag] !== "boolean")
      throw invalidOption(`${place}.${flag}`, section[flag], "true or false");
  }
}

export function checkSections(sections: unknown): void {
  if (!Array.isArray(sections)) throw invalidOption("sections", sections, "a list");
  if (sections.length > LIMITS.entries) throw limitExceeded("entries", "sections");
  const ids = new Set<string>();
  let size = 0;
  for (const [i, section] of sections.entries()) {
    checkSection(section, `sections[${i}]`);
    if (ids.has(section.id))
      throw new HoldallError(
        "INVALID_OPTIONS",
        `sections[${i}].id repeats ${JSON.stringify(section.id)}; give each section its own id.`,
      );
    ids.add(section.id);
    size += section.text.length;
    if (size > LIMITS.size) throw limitExceeded("size", `sections[${i}]`);
  }
}
