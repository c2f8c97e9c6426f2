import { invalidOption, invalidRequest } from "../../base/errors.ts";
import { measure } from "../../base/json/measure.ts";
import { isObject } from "../../base/json/object.ts";
import { LIMITS, limitExceeded } from "../../base/limits.ts";
import { type Format, promptTokens, readPieces, requireObject, wireOf } from "../../core/formats/index.ts";
import { type Branch, checkFormat, commit, type NewEntry } from "../log/commit.ts";
import { identify } from "../log/identity.ts";
import type { Log, SessionName } from "../log/log.ts";
import { decodeEntry, encodeEntry, timeOf } from "../store/codec.ts";
import type { Services } from "./services.ts";

export interface AppendOptions {
  /** Default: the session's. */
  format?: Format | undefined;
  /** When the entries were said. Default: now. */
  at?: Date | undefined;
  /** The provider's own usage object for the last prepared call. It corrects the counts of later calls. */
  usage?: unknown;
}

/** Copies the entries at once, so that the caller is free to change them. */
export function newEntries(entries: unknown): NewEntry[] {
  if (!Array.isArray(entries)) throw invalidRequest("entries", entries, "a list");
  if (entries.length > LIMITS.entries) throw limitExceeded("entries", "entries");
  measure(entries, "entries");
  return Array.from(entries, (value, i) => {
    const entry = requireObject(value, `entries[${i}]`);
    return { hash: identify(entry).hash, body: encodeEntry(entry) };
  });
}

/** The session's branch with these entries added. Leading system entries are outside the log. */
export function extendedBranch(log: Log, given: readonly NewEntry[], format: Format | undefined = log.format): Branch {
  const wire = wireOf(format);
  checkFormat(log, format as Format);
  const roles = given.map(({ body }, i) => readPieces(wire, decodeEntry(body), `entries[${i}]`).role);
  const lead = log.head.length > 0 ? 0 : [...roles, "end"].findIndex((role) => role !== "system");
  if (log.head.length + given.length > LIMITS.entries) throw limitExceeded("entries", "The session");
  let from = log.head;
  for (let closing = roles[0] === "tool" ? (log.callAt(from)?.closing ?? 0) : 0; closing > 0; closing--)
    from = from.parent ?? from;
  const logged = log.follow(
    given.slice(lead).map(({ hash }) => hash),
    from,
  );
  return { format: format as Format, logged: logged.at(-1) ?? from, entries: given.slice(lead + logged.length) };
}

/** Servers that count nothing report no figure, or 0, so an object without one is no mistake. */
function reportedTokens(usage: unknown): number | undefined {
  if (usage == null) return undefined;
  if (isObject(usage) && typeof usage.then === "function")
    throw invalidOption("usage", usage, "the provider's usage object. Did you leave out await?");
  if (!isObject(usage) || ["usage", "usageMetadata", "usage_metadata"].some((field) => field in usage))
    throw invalidOption("usage", usage, "the usage object from within the provider's response");
  return promptTokens(usage);
}

export async function append(
  { logs }: Services,
  name: SessionName,
  entries: unknown,
  options: AppendOptions,
): Promise<void> {
  const [given, at, reported] = [newEntries(entries), timeOf(options.at), reportedTokens(options.usage)];
  await logs.change(name, async (log, guard) => {
    // The usage of a call that outlasted its session must not start that session again.
    if (!log.row && given.length === 0 && reported) return;
    const { lastCall } = log;
    const usage =
      reported && lastCall ? { model: lastCall.model, counted: lastCall.counted, reported } : log.state.usage;
    const branch = given.length > 0 ? { ...extendedBranch(log, given, options.format), at } : undefined;
    await commit(guard, log, { branch, state: { ...log.state, usage } });
  });
}
