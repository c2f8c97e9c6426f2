import { join } from "node:path";
import untildify from "untildify";
import { HoldallError, invalidOption, modelFailed } from "../../base/errors.ts";
import { notify } from "../../base/observers.ts";
import { checkCallback, checkOptionNames } from "../../base/option-checks.ts";
import type { Progress } from "../../base/progress.ts";
import type { Embedder } from "../../core/search/embedder.ts";

export interface LocalEmbedderOptions {
  /** A sentence model with ONNX weights and mean pooling: its name on the Hugging Face hub, or a folder. Default: Xenova/all-MiniLM-L6-v2. */
  model?: string | undefined;
  /** Where downloads are kept. Default: `holdall` in `HF_HOME`, or else `~/.cache/holdall`. */
  cacheDir?: string | undefined;
  /** Called as the model's files are downloaded or read, in bytes. */
  onProgress?: ((progress: Progress & { file: string }) => void) | undefined;
}

const DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2";

async function loadTransformers(): Promise<typeof import("@huggingface/transformers")> {
  try {
    return await import("@huggingface/transformers");
  } catch (cause) {
    const message = "A local embedder needs transformers.js. Run: npm install @huggingface/transformers";
    throw new HoldallError("MISSING_DEPENDENCY", message, { cause });
  }
}

/** A sentence model that runs in this process. The first use downloads it, from `HF_ENDPOINT` if that is set. */
export async function localEmbedder(options: LocalEmbedderOptions = {}): Promise<Embedder> {
  checkOptionNames(options, ["model", "cacheDir", "onProgress"]);
  const { HF_HOME, HF_ENDPOINT } = process.env;
  const { model = DEFAULT_MODEL, cacheDir: folder = join(HF_HOME || "~/.cache", "holdall"), onProgress } = options;
  if (typeof model !== "string" || !model) throw invalidOption("model", model, "a model's name or folder");
  if (typeof folder !== "string" || !folder) throw invalidOption("cacheDir", folder, "a folder's path");
  checkCallback("onProgress", onProgress);
  const cacheDir = untildify(folder);
  const { env, pipeline } = await loadTransformers();
  if (HF_ENDPOINT) env.remoteHost = HF_ENDPOINT;
  // `pipeline` looks for some files without `cache_dir`, and would ask the hub for a model that is already here.
  const applicationsCache = env.cacheDir;
  env.cacheDir = cacheDir;

  const extract = await pipeline("feature-extraction", model, {
    dtype: "q8",
    cache_dir: cacheDir,
    progress_callback: (event) => {
      if (event.status === "progress")
        notify("onProgress", onProgress, { task: "loading", file: event.file, done: event.loaded, total: event.total });
    },
  })
    .catch((cause: unknown) => {
      throw modelFailed(`Loading the model ${model}`, cause);
    })
    .finally(() => {
      env.cacheDir = applicationsCache;
    });

  return {
    id: `${model} q8`,
    async embed(texts) {
      const vectors: Float32Array[] = [];
      // One at a time: a quantised model's result depends on the rest of its batch, and padding costs as much as batching saves.
      for (const text of texts)
        vectors.push(
          Float32Array.from((await extract(text, { pooling: "mean", normalize: true })).data as Float32Array),
        );
      return vectors;
    },
  };
}
