// Edits requests in an editor's process, with that process's own engine.
import { type BodyEdit, type EditJob, edit, failedEdit } from "../../adapters/http/edit.ts";
import type { ReplyFacts } from "../../adapters/keep-reply.ts";
import { chosenEmbedder, type EmbedderChoice } from "../../adapters/models/chosen-embedder.ts";
import type { OpenAiLlmOptions } from "../../adapters/models/openai.ts";
import type { AdapterOptions } from "../../adapters/packer.ts";
import { parseExact } from "../../base/json/exact.ts";
import type { JsonObject } from "../../base/json/object.ts";
import type { Engine } from "../../engine/index.ts";
import type { SessionName } from "../../engine/log/log.ts";
import { type CallMark, withMark } from "../../engine/session/call-mark.ts";
import { checkPrepareOptions } from "../../engine/session/prepare/options.ts";
import { forCompaction, isCompaction, withRoom } from "./agent-options.ts";
import { openRecorder } from "./recorder.ts";

/** Plain data, so that each editor can be given it. */
export interface EditorSettings {
  pack: Pick<
    AdapterOptions,
    "budget" | "budgets" | "headroom" | "pins" | "maxResultTokens" | "dense" | "oversize" | "toolRules" | "cache"
  >;
  /** The tokens for the history alone. */
  room?: number | undefined;
  /** The folder that requests are saved in. */
  record?: string | undefined;
  engine?: EngineSettings | undefined;
}

interface EngineSettings {
  store: string;
  llm: OpenAiLlmOptions | undefined;
  embedder: EmbedderChoice;
  retentionDays: number | undefined;
  prepare: Pick<AdapterOptions, "memory" | "documents">;
}

export interface Editor {
  edit(job: EditJob, session: SessionName | undefined): Promise<BodyEdit>;
  /** Takes the facts of a reply, with its call's mark, as JSON. */
  recordUsage(session: SessionName, json: string): Promise<void>;
  close(): Promise<void>;
}

async function engineOf({ store, llm, embedder, retentionDays: days }: EngineSettings): Promise<Engine> {
  const { openEngine } = await import("../../engine/index.ts");
  return openEngine({
    store,
    llm: llm && (await import("../../adapters/models/openai.ts")).openAiLlm(llm),
    embedder: await chosenEmbedder(embedder),
    retention: days === undefined ? undefined : { days },
  });
}

export async function openEditor(settings: EditorSettings): Promise<Editor> {
  checkPrepareOptions({ ...settings.pack, ...settings.engine?.prepare });
  const record = settings.record === undefined ? undefined : openRecorder(settings.record);
  const engine = settings.engine && (await engineOf(settings.engine));
  return {
    async edit(job, name) {
      const { route } = job;
      let compacts = false;
      function optionsFor(request: JsonObject, usual: AdapterOptions): AdapterOptions {
        record?.(request, route);
        compacts = isCompaction(request, route.format);
        if (compacts) return forCompaction(usual);
        return settings.room ? withRoom(request, route.format, usual, settings.room) : usual;
      }
      try {
        const stored = name && engine && { session: engine.session(name), ...settings.engine?.prepare };
        const edited = await edit({ ...job, optionsFor }, { ...settings.pack, ...stored });
        if (!compacts || "reason" in edited) return edited;
        // If earlier calls were cut, the provider has never seen this much of the history, and has none of it cached.
        return { ...edited, reuse: { ...edited.reuse, after: 0 }, warnings: [...edited.warnings, "CLIENT_COMPACTION"] };
      } catch (error) {
        return failedEdit(error);
      }
    },
    async recordUsage(name, json) {
      const { answer = [], usage, mark } = parseExact(json) as ReplyFacts & { mark?: CallMark };
      await engine?.session(name).append(answer, withMark({ usage }, mark));
    },
    close: async () => engine?.close(),
  };
}
