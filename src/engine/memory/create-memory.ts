import { setImmediate } from "node:timers/promises";
import { describe, HoldallError, invalidOption } from "../../base/errors.ts";
import { dig, isObject } from "../../base/json/object.ts";
import { checkName, checkOptionNames } from "../../base/option-checks.ts";
import { dateIn } from "../../base/text/day.ts";
import { select } from "../../core/search/select.ts";
import { requireLlm } from "../llm/llm.ts";
import type { PassageIndex } from "../passages/passage-index.ts";
import {
  type LockedScope,
  lockScope,
  lockScopeIfAny,
  type ScopeName,
  sharedScope,
  userScope,
} from "../passages/scopes.ts";
import { fillOf } from "../passages/search-options.ts";
import { NEVER } from "../passages/write-passages.ts";
import type { Services } from "../session/services.ts";
import { timeOf } from "../store/codec.ts";
import { Guard } from "../store/guard.ts";
import type { Store } from "../store/store.ts";
import type { Db } from "../store/tables.ts";
import { erase } from "./erase.ts";
import { exportAll } from "./export-all.ts";
import { extractFacts } from "./extract.ts";
import {
  type AnyFact,
  checkStatement,
  type Fact,
  type FactRecord,
  factOf,
  keyHash,
  ownerOf,
  readFacts,
  type SharedFact,
  type Statement,
  type Stored,
} from "./fact.ts";
import { FactSet, stateFact } from "./fact-set.ts";
import { type Forget, forgetting, withEarlierWordings } from "./forget.ts";
import { EXPORT_VERSION, type Imported, importLines, type Line, parseImport, unmentioned } from "./import.ts";
import { withoutLateCopies } from "./late-copies.ts";
import { toMarkdown } from "./markdown.ts";
import type { Facts, Memory, RememberOptions, SharedMemory, SharedRememberOptions } from "./memory.ts";
import { searchMemory } from "./search-memory.ts";

/** The last moment that a Date can hold. */
const LAST_TIME = 8.64e15;

function statementOf(text: string, options: SharedRememberOptions, { kind: scopeKind }: ScopeName): Statement {
  const whenShared = scopeKind === "shared" ? ["author", "source"] : [];
  checkOptionNames(options, ["kind", "key", "ttlMs", "pinned", "at", ...whenShared]);
  const { kind, key, pinned, ttlMs, author, source } = options;
  checkStatement({ text, kind, key, pinned, author, source });
  if (ttlMs !== undefined && !(typeof ttlMs === "number" && ttlMs > 0))
    throw invalidOption("ttlMs", ttlMs, "a number of milliseconds above 0");
  const at = timeOf(options.at) ?? Date.now();
  const end = Math.ceil(at + (ttlMs ?? NEVER));
  const expiresAt = end <= LAST_TIME && ttlMs ? end : undefined;
  return { text: text.trim(), kind, key, pinned, author, source, at, expiresAt };
}

async function replaceFacts(store: Store, name: ScopeName, lines: readonly Line[]): Promise<Imported> {
  const guard = await Guard.begin(store, { user: ownerOf(name) });
  const expected = unmentioned(await store.read((db) => readFacts(db, name)), lines);
  const replace = async (db: Db, forget: Forget): Promise<Imported> => {
    await guard.checkIn(db);
    const scope = await lockScope(db, name);
    return importLines(scope, await withoutLateCopies(scope, guard, lines), forget);
  };
  return guard.redoing(() => forgetting(store, name, expected, replace));
}

const shownIn = ({ timeZone }: PassageIndex, record: FactRecord): AnyFact => ({
  ...factOf(record),
  at: dateIn(timeZone, record.at),
});

function createFacts({ store, logs, index }: Services, name: ScopeName): Facts<AnyFact, SharedRememberOptions> {
  /** `work` gets those of the statements that were not forgotten while it waited. */
  async function write<Said extends Statement, T>(
    statements: readonly Said[],
    work: (scope: LockedScope, statements: readonly Said[]) => Promise<T>,
    author?: string,
  ): Promise<T> {
    const [guard, authors] = await Promise.all([
      Guard.begin(store, { user: ownerOf(name) }),
      author === undefined ? undefined : Guard.begin(store, { user: author }),
    ]);
    const locked = async (db: Db): Promise<T> => {
      await authors?.redoing(() => authors.enter(db));
      const scope = await lockScope(db, name);
      return work(scope, await withoutLateCopies(scope, guard, statements));
    };
    return guard.redoing(() => guard.write(locked));
  }

  return {
    async remember(text, options = {}) {
      const fact = await write(
        [statementOf(text, options, name)],
        (scope, [stated]) => {
          if (stated) return FactSet.change(scope, (facts) => stateFact(facts, stated), stated);
          throw new HoldallError(
            "CONFLICT",
            "The fact was forgotten while this call was under way, so it was not stored.",
          );
        },
        options.author,
      );
      await index.embedNew(name);
      return factOf(fact);
    },

    async search(query, options = {}) {
      const fill = fillOf(query, options, ["conversations", "from", "to", "now"]);
      const [from, to, now] = (["from", "to", "now"] as const).map((option) => timeOf(options[option], option));
      if (from !== undefined && to !== undefined && from > to)
        throw new HoldallError("INVALID_OPTIONS", "from is later than to, so nothing could be found. Swap them.");
      const question = { query, budget: fill.budget, conversations: options.conversations ?? true, from, to, now };
      return select(await searchMemory(index, name, question), query, fill);
    },

    async list(options = {}) {
      checkOptionNames(options, ["history"]);
      return (await store.read((db) => readFacts(db, name, options))).map((fact) => shownIn(index, fact));
    },

    async forget(which) {
      checkOptionNames(which, ["id", "key"]);
      const [id, key] = [dig(which, "id"), dig(which, "key")];
      if ((typeof id === "string") === (typeof key === "string"))
        throw new HoldallError("INVALID_OPTIONS", "Give either id or key, as a string.");
      const isMeant = (fact: Stored): boolean =>
        typeof key === "string" ? fact.key !== undefined && keyHash(fact.key) === keyHash(key) : fact.id === id;
      const meant = async (db: Db): Promise<Stored[]> =>
        withEarlierWordings(await readFacts(db, name, { history: true }), isMeant);
      return forgetting(store, name, await store.read(meant), async (db, forget) => {
        await lockScopeIfAny(db, name);
        const facts = await meant(db);
        if (facts.length === 0)
          throw new HoldallError("NOT_FOUND", `No fact has the ${key ? "key" : "id"} ${describe(key ?? id)}.`);
        await forget(facts);
        return facts.map(factOf);
      });
    },

    async export(as = "markdown") {
      if (as === "all" && name.kind === "user") return exportAll(logs, name.name);
      if (as !== "markdown" && as !== "json" && as !== "all")
        throw invalidOption("as", as, '"markdown", "json" or "all"');
      const facts = (await store.read((db) => readFacts(db, name, { history: as !== "markdown" })))
        .map(factOf)
        .reverse();
      return as !== "markdown" ? `${JSON.stringify({ version: EXPORT_VERSION, facts }, null, 2)}\n` : toMarkdown(facts);
    },

    async import(text, options = {}) {
      checkOptionNames(options, ["replace"]);
      const lines = parseImport(text, name.kind === "shared");
      await setImmediate();
      const imported = await (options.replace === true ? replaceFacts(store, name, lines) : write(lines, importLines));
      await index.embedNew(name);
      return imported;
    },

    erase: () => erase(store, name),
  };
}

export function createMemory(services: Services, user: string): Memory {
  const { index, model } = services;
  return {
    user,
    ...(createFacts(services, userScope(user)) as Facts<Fact, RememberOptions>),

    async extract(session) {
      // A whole Session will do, so other fields are in question only when one of these is missing.
      if (isObject(session) && !(session.user && session.id)) checkOptionNames(session, ["user", "id"]);
      const id = checkName("session", dig(session, "id") ?? session);
      if (typeof session !== "string" && session.user !== user)
        throw new HoldallError("INVALID_OPTIONS", "The session belongs to another user.");
      const facts = await extractFacts(index, requireLlm(model, "extract"), { user, id });
      await index.embedNew(userScope(user));
      return facts.map((fact) => shownIn(index, fact) as Fact);
    },
  };
}

export function createSharedMemory(services: Services, scope: string): SharedMemory {
  return { scope, ...(createFacts(services, sharedScope(scope)) as Facts<SharedFact, SharedRememberOptions>) };
}
