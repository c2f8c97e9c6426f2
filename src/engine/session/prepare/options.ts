// Adapters that run in browsers load this file, so it must import no code that reaches the store.
import { invalidOption } from "../../../base/errors.ts";
import { dig, isObject } from "../../../base/json/object.ts";
import {
  checkFields,
  checkName,
  checkOptionNames,
  checkTokens,
  mustBe,
  ofType,
  withDefaults,
} from "../../../base/option-checks.ts";
import { checkSections, type Section } from "../../../core/assemble/assemble.ts";
import { type Format, wireOf } from "../../../core/formats/index.ts";
import { checkPackOptions, PACK_OPTION_NAMES, type PackOptions } from "../../../core/options/pack-options.ts";
import { checkWhere, type DocumentMetadata } from "../../documents/metadata.ts";
import type { ScopeName } from "../../passages/scopes.ts";

export interface PrepareOptions<Entry = Record<string, unknown>> extends Omit<PackOptions<Entry>, "format"> {
  /** Needed once: a session keeps the format of its first entries. */
  format?: Format | undefined;
  /** Instructions for this turn. They are never shortened. */
  task?: string | undefined;
  /** The application's own context, chosen by priority as in `assemble`. */
  sections?: readonly SessionSection[] | undefined;
  /** Adds the user's profile and pinned facts, and what their memory has on the newest message. */
  memory?: boolean | MemoryRetrieval | undefined;
  /** Adds what these collections have on the newest message, from the documents whose metadata matches `where`. */
  documents?: (Retrieval & { collections: readonly string[]; where?: DocumentMetadata | undefined }) | undefined;
  /** When it aborts, `prepare` rejects with its reason, stops its model calls and begins no write. */
  signal?: AbortSignal | undefined;
}

export interface SessionSection extends Section {
  /** Over its cap, the section is summarised by the engine's `llm` instead of truncated. `prepare` waits for that, once. */
  summarize?: boolean | undefined;
}

export interface Retrieval {
  /** Default: the newest user message. */
  query?: string | undefined;
  /** The most tokens to add. Each source also has a cap of its own. */
  budget?: number | undefined;
}

export interface MemoryRetrieval extends Retrieval {
  conversations?: boolean | undefined;
  /** The shared scopes to read as well. One of their facts is added when a message or a step bears on it. */
  scopes?: readonly string[] | undefined;
}

export const scopesOf = (memory: PrepareOptions["memory"]): ScopeName[] =>
  [...new Set(typeof memory === "object" ? memory.scopes : [])].map((name) => ({ kind: "shared", name }));

/** The user's own scope and the shared ones, if the call uses memory at all. */
export const allScopesOf = (user: string, memory: PrepareOptions["memory"]): ScopeName[] =>
  memory ? [{ kind: "user", name: user }, ...scopesOf(memory)] : [];

const checkSignal = mustBe("an AbortSignal", (signal) => typeof dig(signal, "throwIfAborted") === "function");

function checkNames(option: string, names: unknown): void {
  if (!Array.isArray(names)) throw invalidOption(option, names, "a list of names");
  for (const [i, name] of names.entries()) checkName(`${option}[${i}]`, name);
}

function checkRetrieval(name: string, retrieval: Retrieval, ...ownOptions: string[]): void {
  if (!isObject(retrieval as unknown))
    throw invalidOption(name, retrieval, `an object with any of ${ownOptions.join(", ")}, query, budget`);
  checkOptionNames(retrieval, ["query", "budget", ...ownOptions]);
  checkFields(retrieval, { query: ofType("string"), budget: checkTokens }, `${name}.`);
}

export const PREPARE_OPTION_NAMES = [...PACK_OPTION_NAMES, "task", "sections", "memory", "documents", "signal"];

export function checkPrepareOptions(options: PrepareOptions<never>): void {
  checkOptionNames(options, PREPARE_OPTION_NAMES);
  checkPackOptions(options);
  checkFields(options, { signal: checkSignal, task: ofType("string") });
  const { format, sections, memory, documents } = options;
  if (format !== undefined) wireOf(format);
  if (sections !== undefined) checkSections(sections);
  if (memory !== undefined && typeof memory !== "boolean") {
    checkRetrieval("memory", memory, "conversations", "scopes");
    checkNames("memory.scopes", memory.scopes ?? []);
  }
  if (documents === undefined) return;
  checkRetrieval("documents", documents, "collections", "where");
  checkWhere("documents.where", documents.where);
  checkNames("documents.collections", documents.collections);
}

/** A session's `where` may keep tenants apart, so a call that only names a query or a collection does not lift it. */
export function withSessionDefaults(defaults: PrepareOptions, options: PrepareOptions): PrepareOptions {
  const merged = withDefaults(defaults, options);
  const where = options.documents?.where ?? defaults.documents?.where;
  return merged.documents && where ? { ...merged, documents: { ...merged.documents, where } } : merged;
}
