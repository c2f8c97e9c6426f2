// Edits requests in an editor's process, with that process's own engine.
import { type EditJob, edit } from "../../adapters/http/edit.ts";
import type { ReplyFacts } from "../../adapters/keep-reply.ts";
import { chosenEmbedder } from "../../adapters/models/chosen-embedder.ts";
import { parseExact, stringifyExact } from "../../base/json/exact.ts";
import { machineZone } from "../../base/text/day.ts";
import type { Engine, Session } from "../../engine/index.ts";
import { type CallMark, withMark } from "../../engine/session/call-mark.ts";
import { checkPrepareOptions } from "../../engine/session/prepare/options.ts";
import type { Caller } from "./caller.ts";
import type { Work } from "./channel.ts";
import { forCompaction, isCompaction } from "./compaction.ts";
import { type EditorSettings, optionsFor, withOverrides } from "./options.ts";
import { openRecorder } from "./recorder.ts";

/** `text` goes beside the result, as a body. */
export interface Outcome {
  result?: unknown;
  text?: string | undefined;
}

async function engineFor({ engine }: EditorSettings): Promise<Engine | undefined> {
  if (!engine) return undefined;
  const { store, llm, embedder, retention } = engine;
  // Summaries and embeddings are asked for with fetch.
  if (llm || embedder.embedder)
    (await import("undici")).setGlobalDispatcher((await import("./web-proxy.ts")).createDispatcher());
  const { openEngine } = await import("../../engine/index.ts");
  return openEngine({
    store,
    llm: llm && (await import("../../adapters/models/openai.ts")).openAiLlm(llm),
    embedder: await chosenEmbedder(embedder),
    timeZone: machineZone(),
    retention,
  });
}

export type Editor = Awaited<ReturnType<typeof openEditor>>;

export async function openEditor(settings: EditorSettings) {
  checkPrepareOptions({ ...settings.pack, ...settings.engine?.prepare });
  const record = settings.record === undefined ? undefined : openRecorder(settings.record);
  const engine = await engineFor(settings);

  function sessionOf({ user, session: id, child }: Caller): Session | undefined {
    const lead = user && id ? engine?.session({ user, id }) : undefined;
    return child ? lead?.child(child) : lead;
  }

  /** `read` parses the request's body. */
  async function perform(work: Work, read: () => unknown, signal: AbortSignal): Promise<Outcome> {
    if (work.kind === "edit") {
      const { attempt, caller, overrides } = work;
      const { route } = attempt;
      const compactionOf: EditJob["compactionOf"] = (request, options) => {
        record?.(request, route);
        return isCompaction(request, route.format) ? forCompaction(request, route.format, options) : undefined;
      };
      const session = sessionOf(caller);
      const usual = session ? optionsFor(settings, caller, overrides) : withOverrides(settings.pack, overrides);
      const job = { ...attempt, read, signal, compactionOf, compares: true };
      const { body, ...result } = await edit(job, { ...usual, session });
      return { result, text: body };
    }
    if (work.kind === "api") {
      const { answerCall } = await import("../api/app.ts");
      const { value, ...result } = await answerCall(work.call, { settings, engine, caller: work.caller, signal }, read);
      return { result, text: value === undefined ? undefined : stringifyExact(value) };
    }
    const { recall } = await import("../../core/recall/recall.ts");
    const { format, model } = work.route;
    // An entry may hold megabytes of media, which the tool cannot return.
    const passages = recall(read() as object, { ...work.question, format, model });
    return { result: passages.map(({ entry: _, ...passage }) => passage) };
  }

  /** Takes the facts of a reply, with its call's mark, as JSON. */
  async function keepReply(caller: Caller, json: string): Promise<void> {
    const { answer = [], usage, mark } = parseExact(json) as ReplyFacts & { mark?: CallMark };
    await sessionOf(caller)?.append(answer, withMark({ usage }, mark));
  }

  return { perform, keepReply, close: () => engine?.close() };
}
