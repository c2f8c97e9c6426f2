import { modelFailed } from "../base/errors.ts";
import { notify } from "../base/observers.ts";
import { createPace } from "../base/progress.ts";
import { hashText } from "../base/text/hash.ts";
import { type Embedder, unitVectors } from "../core/search/embedder.ts";
import { languagesAmong } from "../core/search/languages.ts";
import { createTermHasher } from "../core/search/terms.ts";
import { type Example, type Linear, trainLinear, type Vector } from "./linear.ts";
import { learnNeighbours, type Neighbours } from "./neighbours.ts";
import { type Profile, profileOf } from "./profile.ts";
import { learnUnwanted } from "./prohibitions.ts";
import type { LoadRouterOptions } from "./types.ts";
import { createVectoriser, learnVocabulary, type Vocabulary } from "./vocabulary.ts";

/** All that a router has learnt. Elsewhere an intent is its position in `intents`. */
export interface Classifier {
  intents: string[];
  examples: number;
  vocabulary: Vocabulary;
  lexical: Linear;
  profiles: Profile[];
  /** For each intent, the terms that its examples want to be rid of. Without it, prohibitions are not looked for. */
  unwanted?: string[][];
  meaning: { embedder: string; linear: Linear; neighbours: Neighbours } | null;
}

const EMBED_BATCH = 64;
/** The languages are told from so many examples. Their intents are mixed, so the first ones stand for all. */
const EXAMPLES_TOLD = 200;

/** Examples and messages are the same kind of text, so both are embedded as queries. */
export async function embed(embedder: Embedder, texts: string[], dimensions?: number): Promise<Float32Array[]> {
  const vectors = await unitVectors(embedder, texts, "query");
  const found = vectors[0]?.length;
  if (dimensions === undefined || found === dimensions) return vectors;
  throw modelFailed("The embedder", new Error(`its vectors had ${dimensions} numbers, and now have ${found}`));
}

export function denseVectors(embeddings: Float32Array[]): Vector[] {
  const positions = Int32Array.from(embeddings[0]?.keys() ?? []);
  return embeddings.map((values) => ({ positions, values }));
}

/** Sorting by hash mixes the intents, and makes the model independent of the order in which examples were given. */
function mixed(given: ReadonlyMap<string, readonly string[]>, intents: string[]): { text: string; intent: number }[] {
  return intents
    .flatMap((name, intent) => (given.get(name) ?? []).map((text) => ({ text, intent, rank: hashText(text) })))
    .sort((a, b) => a.rank - b.rank);
}

export async function trainClassifier(
  given: ReadonlyMap<string, readonly string[]>,
  { embedder, onProgress }: LoadRouterOptions,
): Promise<Classifier> {
  const pace = createPace();
  const intents = [...given.keys()].sort();
  const examples = mixed(given, intents);
  const texts = examples.map(({ text }) => text);
  const termsOf = createTermHasher();
  const languages = languagesAmong(texts.slice(0, EXAMPLES_TOLD).map((text) => ({ terms: termsOf(text) })));
  const vocabulary = await learnVocabulary(texts, languages, pace);
  const embeddings: Float32Array[] = [];
  while (embedder && embeddings.length < texts.length) {
    const batch = texts.slice(embeddings.length, embeddings.length + EMBED_BATCH);
    embeddings.push(...(await embed(embedder, batch, embeddings[0]?.length)));
    notify("onProgress", onProgress, { task: "embedding", done: embeddings.length, total: texts.length });
    await pace();
  }

  let done = 0;
  const train = (vectors: Vector[], size: number): Promise<Linear> => {
    const labelled = examples.map(({ intent }, i): Example => ({ intent, vector: vectors[i] as Vector }));
    return trainLinear(labelled, { intents: intents.length, size }, () => {
      done++;
      notify("onProgress", onProgress, { task: "training", done, total: intents.length * (embedder ? 2 : 1) });
      return pace();
    });
  };

  const vectorOf = createVectoriser(vocabulary, texts.length);
  const vectors: Vector[] = [];
  for (const text of texts) {
    vectors.push(vectorOf(text));
    await pace();
  }
  const lexical = await train(vectors, vocabulary.features.length);
  const groups = intents.map((): { text: string; vector: Vector }[] => []);
  for (const [i, { text, intent }] of examples.entries()) groups[intent]?.push({ text, vector: vectors[i] as Vector });
  const profiles = groups.map(profileOf);
  const unwanted: string[][] = [];
  for (const name of intents) {
    unwanted.push(learnUnwanted(given.get(name) ?? [], languages));
    await pace();
  }
  const model = { intents, examples: texts.length, vocabulary, lexical, profiles, unwanted, meaning: null };
  if (!embedder) return model;

  const embedded = examples.map(({ intent }, i) => ({ intent, embedding: embeddings[i] as Float32Array }));
  const neighbours = learnNeighbours(embedded, intents.length);
  const linear = await train(denseVectors(embeddings), neighbours.dimensions);
  return { ...model, meaning: { embedder: embedder.id, linear, neighbours } };
}
