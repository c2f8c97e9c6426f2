import { randomUUID } from "node:crypto";
import { describe, HoldallError, invalidOption } from "../../base/errors.ts";
import {
  checkCount,
  checkFields,
  checkFlag,
  checkName,
  checkOptionNames,
  checkText,
  ofType,
  withDefaults,
} from "../../base/option-checks.ts";
import { inSpan } from "../../base/spans.ts";
import { type Format, wireOf } from "../../core/formats/index.ts";
import { reportAttributes, requestAttributes } from "../../core/pack/span-attributes.ts";
import { checkQuestion } from "../../core/recall/recall.ts";
import { checkedCounter, familyCounter, type Tokenizer } from "../../core/tokens/counter.ts";
import { familyOf } from "../../core/tokens/families.ts";
import { checkedCatalogue, type FindToolsOptions, searchCatalogue } from "../../core/tools/find-tools.ts";
import { purposeOf } from "../../core/tools/tool-index.ts";
import { endOfBranch, listBranches } from "../log/branches.ts";
import { changeLog, commit } from "../log/commit.ts";
import { type HistoryOptions, readHistory } from "../log/entries.ts";
import { forkWithChildren, presentOf } from "../log/fork.ts";
import { fingerprint } from "../log/identity.ts";
import { branchTo, type Log, type SessionName } from "../log/log.ts";
import { type SessionState, settled } from "../log/records.ts";
import { childName, childrenOf, sessionRow } from "../log/sessions.ts";
import { deleteSession } from "../memory/erase.ts";
import { decode } from "../store/codec.ts";
import { append, appendAnswer } from "./append.ts";
import { markOn } from "./call-mark.ts";
import { carryingDefaults } from "./defaults.ts";
import { sessionInfo, updateSession } from "./info.ts";
import { withLastCallsClosed } from "./prepare/close-calls.ts";
import { checkPrepareOptions, type PrepareOptions, withSessionDefaults } from "./prepare/options.ts";
import { prepare } from "./prepare/prepare.ts";
import { type Prepared, summaryFailure } from "./prepare/report.ts";
import { recallFrom } from "./recall.ts";
import { respond } from "./respond.ts";
import type { Services } from "./services.ts";
import type { Session } from "./session.ts";

/** All of a session's pins are read on every call. */
const MOST_PINNED_CHARACTERS = 1_000_000;

/** Counts as the session's last call did. */
function counterOf(log: Log, { tokenizer, model }: PrepareOptions): Tokenizer {
  if (tokenizer) return checkedCounter(tokenizer);
  return familyCounter(familyOf(model || log.lastCall?.model || wireOf(log.format ?? "openai-chat").typicalModel));
}

export function createSession(services: Services, name: SessionName, defaults: PrepareOptions): Session {
  const { logs, store, summaries } = services;
  const use = <T>(work: (log: Log) => Promise<T>): Promise<T> => logs.use(name, work);
  const changeState = (change: (log: Log) => Partial<SessionState>): Promise<void> =>
    changeLog(logs, name, (log) => ({ state: { ...log.state, ...change(log) } }));

  return {
    user: name.user,
    id: name.id,
    ...carryingDefaults(defaults),

    async prepare<R extends object>(request: R, options: PrepareOptions<never> = {}) {
      checkPrepareOptions(options);
      const all = withSessionDefaults(defaults, options as PrepareOptions);
      const attributes = { ...requestAttributes(request, all), "gen_ai.conversation.id": name.id };
      const work = (): Promise<Prepared<object>> => prepare(services, name, request, all);
      return inSpan("holdall.prepare", attributes, work, reportAttributes) as Promise<Prepared<R>>;
    },

    async append(entries, options = {}) {
      checkOptionNames(options, ["format", "at", "usage"]);
      const mark = markOn(options);
      if (mark) return appendAnswer(logs, name, entries, options.usage, mark);
      return append(logs, name, entries, withDefaults({ format: defaults.format }, options));
    },

    async history<Entry>(options: HistoryOptions = {}) {
      checkOptionNames(options, ["limit", "before"]);
      if (options.limit !== undefined) checkCount("limit", options.limit, 1);
      if (options.before !== undefined) checkCount("before", options.before, 0);
      const isPage = options.limit !== undefined || options.before !== undefined;
      return logs.read(name, async (db) => {
        const [history, row] = [await readHistory(db, name, options), isPage ? undefined : await sessionRow(db, name)];
        const isOfMiddleware = row?.format === "ai-sdk" && decode<SessionState>(row.state).answer;
        return (isOfMiddleware ? withLastCallsClosed(history) : history) as Entry[];
      });
    },

    async rewind(index) {
      checkCount("index", index, 0);
      await changeLog(logs, name, (log) => {
        const { length } = log.head;
        if (index > length) throw invalidOption("index", index, `at most ${length}, the length of the history`);
        const rewound = branchTo(log.head)[index - 1]?.seq ?? 0;
        return length > 0 ? { state: { ...settled(log.state), rewound } } : undefined;
      });
    },

    async branches(options = {}) {
      checkOptionNames(options, ["index"]);
      if (options.index !== undefined) checkCount("index", options.index, 0);
      return use((log) => listBranches(log, options.index));
    },

    async useBranch(id) {
      checkName("id", id);
      await changeLog(logs, name, async (log) => {
        const logged = await endOfBranch(log, id);
        return { branch: { format: log.format as Format, logged, entries: [] }, state: settled(log.state) };
      });
    },

    async info() {
      const row = await logs.read(name, (db) => sessionRow(db, name));
      return row && sessionInfo(row);
    },

    update: (update) => updateSession(logs, name, update),

    async recall(question) {
      checkOptionNames(question, ["ref", "offset", "query", "budget"]);
      checkQuestion(question);
      return use((log) => recallFrom(services, log, question, counterOf(log, defaults)));
    },

    async findTools(request, options) {
      const format = options?.format ?? defaults.format ?? (await use(async (log) => log.format));
      const catalogue = checkedCatalogue(request, { ...options, format } as FindToolsOptions);
      const similarities = await services.index.compare(options.query, () =>
        [...catalogue.tools.values()].map(purposeOf),
      );
      return searchCatalogue(catalogue, options.query, options.limit, similarities);
    },

    async pin(text) {
      checkText("text", text);
      const pin = { id: `pin-${fingerprint(JSON.stringify(text)).slice(0, 10)}`, text };
      await changeState(({ state }) => {
        const pins = state.pins.some(({ id }) => id === pin.id) ? state.pins : [...state.pins, pin];
        if (pins.reduce((sum, each) => sum + each.text.length, 0) <= MOST_PINNED_CHARACTERS) return { pins };
        throw new HoldallError(
          "LIMIT_EXCEEDED",
          `A session's pins may have ${MOST_PINNED_CHARACTERS} characters in all. Unpin some.`,
        );
      });
      return pin;
    },

    unpin: (id) =>
      changeState(({ state }) => {
        const pins = state.pins.filter((pin) => pin.id !== id);
        if (pins.length < state.pins.length) return { pins };
        throw new HoldallError("NOT_FOUND", `The session has no pin with the id ${describe(id)}.`);
      }),

    pins: () => use(async ({ state }) => structuredClone(state.pins)),

    async compact(options = {}) {
      checkOptionNames(options, ["signal"]);
      const job = await use(async (log) => ({
        room: log.lastCall?.room ?? defaults.room ?? (Number(defaults.budget) || Number.POSITIVE_INFINITY),
        count: counterOf(log, defaults),
      }));
      const failure = await summaries?.update(name, { ...job, demanded: true, signal: options.signal });
      return logs.change(name, async (log, guard) => {
        if (log.row) await commit(guard, log, { state: { ...log.state, cutDue: true } });
        return { summary: log.summaryOf(branchTo(log.head))?.text, warnings: failure ? [summaryFailure(failure)] : [] };
      });
    },

    async respond(text, options = {}) {
      checkText("text", text);
      checkOptionNames(options, ["system", "signal"]);
      checkFields(options, { system: ofType("string") });
      return respond(services, name, { ...defaults, ...options, text });
    },

    async checkpoint(label) {
      const named = { id: `checkpoint-${randomUUID().slice(0, 8)}`, name: checkName("name", label), at: Date.now() };
      await changeState((log) => ({ checkpoints: [...log.state.checkpoints, { ...named, ...presentOf(log) }] }));
      return named.id;
    },

    async fork(options) {
      checkOptionNames(options, ["id", "from"]);
      const id = checkName("id", options.id);
      // A sub-agent's copy is another sub-agent, since its prompts must not become the user's words.
      const copy = name.lead ? childName(name.lead, id) : { user: name.user, id };
      await forkWithChildren(logs, name, copy, options.from);
      return createSession(services, copy, defaults);
    },

    child: (id) => createSession(services, childName(name, id), defaults),

    async children() {
      return (await store.read((db) => childrenOf(db, name))).map((child) => createSession(services, child, defaults));
    },

    async delete(options = {}) {
      checkOptionNames(options, ["facts"]);
      checkFlag("facts", options.facts);
      return logs.delete(name, (deadline) => deleteSession(store, name, options.facts, deadline));
    },
  };
}
