import type { Embedder } from "../../core/search/embedder.ts";
import { checkModel, withRetries } from "./provider-call.ts";

export interface EmbeddingModel {
  readonly modelId: string;
  readonly maxEmbeddingsPerCall: PromiseLike<number | undefined> | number | undefined;
  doEmbed: (call: { values: string[] }) => PromiseLike<{ embeddings: number[][] }>;
}

/** An embedder for `openEngine` and `createRouter`, from an embedding model of any AI SDK provider. */
export function aiSdkEmbedder(model: EmbeddingModel): Embedder {
  checkModel(model, "doEmbed", 'openai.embedding("text-embedding-3-small")');
  return {
    id: model.modelId,
    async embed(texts) {
      const batchSize = (await model.maxEmbeddingsPerCall) || texts.length;
      const vectors: Float32Array[] = [];
      for (let start = 0; start < texts.length; start += batchSize) {
        const values = texts.slice(start, start + batchSize);
        const { embeddings } = await withRetries(() => model.doEmbed({ values }));
        for (const embedding of embeddings) vectors.push(Float32Array.from(embedding));
      }
      return vectors;
    },
  };
}
