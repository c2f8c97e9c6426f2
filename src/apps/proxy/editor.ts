// Edits requests in an editor's process, with that process's own engine.
import { type BodyEdit, type EditJob, edit, failedEdit } from "../../adapters/http/edit.ts";
import { chosenEmbedder, type EmbedderChoice } from "../../adapters/models/chosen-embedder.ts";
import type { OpenAiLlmOptions } from "../../adapters/models/openai.ts";
import type { AdapterOptions } from "../../adapters/packer.ts";
import type { Engine } from "../../engine/index.ts";
import type { SessionName } from "../../engine/log/log.ts";
import { checkPrepareOptions } from "../../engine/session/prepare/options.ts";

/** Plain data, so that each editor can be given it. */
export interface EditorSettings {
  pack: Pick<AdapterOptions, "budget" | "headroom" | "pins" | "maxResultTokens" | "dense" | "oversize" | "toolRules">;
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
  recordUsage(session: SessionName, usage: unknown): Promise<void>;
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
  const engine = settings.engine && (await engineOf(settings.engine));
  return {
    async edit(job, name) {
      try {
        const stored = name && engine && { session: engine.session(name), ...settings.engine?.prepare };
        return await edit(job, { ...settings.pack, ...stored });
      } catch (error) {
        return failedEdit(error);
      }
    },
    recordUsage: async (name, usage) => engine?.session(name).append([], { usage }),
    close: async () => engine?.close(),
  };
}
