import type { Embedder } from "../../core/search/embedder.ts";
import { inBatches } from "../models/batches.ts";
import { checkModel, withRetries } from "./provider-call.ts";

export interface EmbeddingModel {
  readonly modelId: string;
  readonly maxEmbeddingsPerCall: PromiseLike<number | undefined> | number | undefined;
  doEmbed: (call: { values: string[] }) => PromiseLike<{ embeddings: number[][] }>;
}

/** An embedder for `openEngine` and `createRouter`, from an embedding model of any AI SDK provider. */
export function aiSdkEmbedder(model: EmbeddingModel): Embedder {
  checkModel(model, "doEmbed", 'openai.embedding("text-embedding-3-small")');
  // A provider for compatible servers states OpenAI's limit, whatever the server's own is.
  const embed = inBatches(async (values) => {
    const { embeddings } = await withRetries(() => model.doEmbed({ values }));
    return embeddings.map((embedding) => Float32Array.from(embedding));
  });
  return { id: model.modelId, embed: async (texts) => embed(texts, (await model.maxEmbeddingsPerCall) || undefined) };
}
