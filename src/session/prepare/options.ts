import { checkSections } from "../../assemble/section.ts";
import { invalidOption } from "../../error.ts";
import type { Format } from "../../formats/wire.ts";
import { wireOf } from "../../formats/wires.ts";
import { checkOptionNames, checkPackOptions, PACK_OPTION_NAMES, type PackOptions } from "../../pack/options.ts";
import type { SessionSection } from "./sections.ts";

export interface PrepareOptions<Entry = Record<string, unknown>> extends Omit<PackOptions<Entry>, "format"> {
  /** Needed once: a session keeps the format of its first entries. */
  format?: Format | undefined;
  /** Instructions for this turn. They are never shortened. */
  task?: string | undefined;
  /** The application's own context, chosen by priority as in `assemble`. */
  sections?: readonly SessionSection[] | undefined;
}

export const PREPARE_OPTION_NAMES = [...PACK_OPTION_NAMES, "task", "sections"];

export function checkPrepareOptions(options: PrepareOptions<never>): void {
  checkOptionNames(options, PREPARE_OPTION_NAMES);
  checkPackOptions(options);
  const { format, task, sections } = options;
  if (format !== undefined) wireOf(format);
  if (task !== undefined && typeof task !== "string") throw invalidOption("task", task, "a string");
  if (sections !== undefined) checkSections(sections);
}

/** An option that is undefined leaves its default in place. */
export function withDefaults<T extends object>(defaults: T, options: T): T {
  return { ...defaults, ...Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) };
}
