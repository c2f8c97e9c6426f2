import type { Embedder } from "../core/search/embedder.ts";
import { type Classifier, embed } from "./classifier.ts";
import { defaultsFor, type Scoring } from "./decide.ts";
import { linearScores } from "./linear.ts";
import { AVERAGING, BLENDING, best, type Mix, type Scored, withMeaning } from "./score.ts";
import { BY_MEANING, BY_WORDING, evidence, type Pair, pairOf, splitsOf } from "./two-requests.ts";
import type { Candidate } from "./types.ts";
import { createVectoriser } from "./vocabulary.ts";

const RANKING_LENGTH = 5;
/** The parts of so many splits are embedded, in one call with the whole text. */
const EMBEDDED_SPLITS = 2;
/** With less evidence than this from its wording, a split is not worth embedding. */
const HOPELESS = -8;
/** With fewer examples an intent, wording alone overlooks requests, so marked splits are embedded without its backing. */
const FEW_EXAMPLES = 30;
/** Of the default threshold. Other signs back a part up, so it needs less than a whole text does. */
const PART_THRESHOLD = 0.8;

export type Reader = ReturnType<typeof createReader>;

export function createReader(model: Classifier, embedder: Embedder | undefined) {
  const { meaning, intents } = model;
  const vectorOf = createVectoriser(model.vocabulary, model.examples);
  /** A score for each intent, without the embedder. */
  const byWording = (text: string): number[] => linearScores(model.lexical, vectorOf(text));
  const missesSynonyms = model.examples < FEW_EXAMPLES * intents.length;
  const leastPartScore = PART_THRESHOLD * defaultsFor(meaning ? "averaging" : "wording", model.examples).threshold;

  const candidate = ({ intent, score }: Scored): Candidate => ({
    intent: intents[intent] as string,
    confidence: Math.round(1000 * Math.min(1, Math.max(0, score))) / 1000,
  });
  const rankingOf = (scores: number[]): Candidate[] => best(scores, RANKING_LENGTH).map(candidate);
  const strongestFirst = (pairs: (Pair | undefined)[], weights: Pair["signs"], least: number): Pair[] =>
    pairs
      .filter((pair): pair is Pair => pair !== undefined && evidence(pair, weights) > least)
      .sort((a, b) => evidence(b, weights) - evidence(a, weights));
  const scoring = (whole: number[], pairs: (Pair | undefined)[], weights: Pair["signs"]): Scoring => {
    const pair = strongestFirst(pairs, weights, 0).find(({ signs }) => signs.weaker >= leastPartScore);
    return { ranking: rankingOf(whole), requests: pair?.requests.map(candidate) };
  };

  /** Embeds the texts in one call, and gives a function from a text's position to its score for each intent. */
  async function scorerOf(texts: string[]): Promise<(position: number, mix?: Mix) => number[]> {
    const lexical = texts.map(byWording);
    if (!meaning || !embedder) return (position) => lexical[position] as number[];
    const embeddings = await embed(embedder, texts, meaning.neighbours.dimensions);
    return (position, mix = meaning.neighbours.blends ? BLENDING : AVERAGING) =>
      withMeaning(lexical[position] as number[], meaning, embeddings[position] as Float32Array, mix);
  }

  /** The best few intents for each text, taken as one request. */
  async function rank(texts: string[]): Promise<Candidate[][]> {
    const scoresAt = await scorerOf(texts);
    return texts.map((_, position) => rankingOf(scoresAt(position)));
  }

  async function read(text: string): Promise<Scoring> {
    if (!text.trim()) return { ranking: [], requests: undefined };
    const whole = byWording(text);
    const possible = splitsOf(text);
    const pairs = possible.map((split) => pairOf(model, split, [whole, ...split.parts.map(byWording)]));
    if (!meaning || !embedder) return scoring(whole, pairs, BY_WORDING);

    const promising = strongestFirst(pairs, BY_WORDING, HOPELESS).map(({ split }) => split);
    const marked = missesSynonyms ? possible.filter(({ isMarked }) => isMarked) : [];
    const splits = [...new Set([...promising, ...marked])].slice(0, EMBEDDED_SPLITS);
    const scoresAt = await scorerOf([text, ...splits.flatMap(({ parts }) => parts)]);
    const averaged = (position: number): number[] => scoresAt(position, AVERAGING);
    const rescored = splits.map((split, i) => pairOf(model, split, [0, 2 * i + 1, 2 * i + 2].map(averaged)));
    return scoring(scoresAt(0), rescored, BY_MEANING);
  }

  return { read, rank, byWording };
}
