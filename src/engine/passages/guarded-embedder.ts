// Calls an embedder within a time limit, and tells a text that it refuses from an embedder that is down.
import { HoldallError, modelFailed } from "../../base/errors.ts";
import { dig } from "../../base/json/object.ts";
import { codePointStart } from "../../base/text/boundary.ts";
import { type Embedder, unitVectors } from "../../core/search/embedder.ts";
import { inTime } from "../llm/llm.ts";

/** Hosted embedders refuse longer input. */
const MOST_CHARACTERS = 4000;
/** A refused text is halved until it is this short. Any model has room for so much. */
const LEAST_CHARACTERS = 200;
/** An embedder that works at all accepts this. */
const PROBE = "test";
/** What servers answer to a text that they cannot take. Ollama and llama.cpp use 500 for one that is too long. */
const REFUSING: readonly unknown[] = [400, 413, 422, 500];

type Role = Parameters<Embedder["embed"]>[1];
type OnRefused = (position: number, error: HoldallError) => void;

/** It fails only with `MODEL_FAILED`. */
interface GuardedEmbedder {
  embedQuery(query: string, signal?: AbortSignal): Promise<Float32Array>;
  /** A text that the embedder refuses at any length gets a vector of zeros, which is like nothing. */
  embedPassages(texts: string[], onRefused: OnRefused): Promise<Float32Array[]>;
}

const cutTo = (text: string, length: number): string => text.slice(0, codePointStart(text, length)).toWellFormed();

/** A rate limit or a bad key is no fault of the text. An error with no status may be. */
function mayBeRefusal({ cause }: HoldallError): boolean {
  const status = dig(cause, "status") ?? dig(cause, "statusCode");
  return status === undefined || REFUSING.includes(status);
}

export function guardedEmbedder(model: Embedder, timeoutMs: number, closing: AbortSignal): GuardedEmbedder {
  /** It returns the error where the texts may be to blame, and throws any other. */
  async function attempt(texts: string[], as: Role, signal?: AbortSignal): Promise<Float32Array[] | HoldallError> {
    try {
      return await inTime(() => unitVectors(model, texts, as), timeoutMs, [closing, signal]);
    } catch (error) {
      if (!(error instanceof HoldallError)) throw modelFailed("The embedder", error);
      if (mayBeRefusal(error)) return error;
      throw error;
    }
  }

  /** Throws the failure if the embedder fails on any text. Otherwise it gives the length of the embedder's vectors. */
  async function probe(failure: HoldallError, as: Role, signal?: AbortSignal): Promise<number> {
    const probed = await attempt([PROBE], as, signal);
    if (probed instanceof HoldallError) throw failure;
    return probed[0]?.length ?? 0;
  }

  /** The vector of as much of the text's start as the embedder takes. */
  async function embedStart(text: string, as: Role, signal?: AbortSignal): Promise<Float32Array | HoldallError> {
    const result = await attempt([text], as, signal);
    if (!(result instanceof HoldallError)) return result[0] as Float32Array;
    if (text.length <= LEAST_CHARACTERS) return result;
    await probe(result, as, signal);
    return embedStart(cutTo(text, Math.floor(text.length / 2)), as, signal);
  }

  /** A batch that fails is halved until the texts that are to blame stand alone. `first` is its position among all. */
  async function embedHalving(texts: string[], first: number, onRefused: OnRefused): Promise<Float32Array[]> {
    const [only] = texts.length === 1 ? texts : [];
    const result = only === undefined ? await attempt(texts, "passage") : await embedStart(only, "passage");
    if (!(result instanceof HoldallError)) return Array.isArray(result) ? result : [result];
    const dimensions = await probe(result, "passage");
    if (only !== undefined) {
      onRefused(first, result);
      return [new Float32Array(dimensions)];
    }
    const half = Math.ceil(texts.length / 2);
    const head = await embedHalving(texts.slice(0, half), first, onRefused);
    return [...head, ...(await embedHalving(texts.slice(half), first + half, onRefused))];
  }

  return {
    async embedQuery(query, signal) {
      const result = await embedStart(cutTo(query, MOST_CHARACTERS), "query", signal);
      if (result instanceof HoldallError) throw result;
      return result;
    },
    embedPassages: (texts, onRefused) =>
      embedHalving(
        texts.map((text) => cutTo(text, MOST_CHARACTERS)),
        0,
        onRefused,
      ),
  };
}
