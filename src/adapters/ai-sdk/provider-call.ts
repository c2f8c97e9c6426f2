// Models are called through the provider interface, which versions 6 and 7 share.
import { invalidOption } from "../../base/errors.ts";
import { dig } from "../../base/json/object.ts";

const RETRY_DELAYS_MS = [500, 2000];

export function checkModel(model: unknown, method: string, example: string): void {
  if (typeof dig(model, method) !== "function" || typeof dig(model, "modelId") !== "string")
    throw invalidOption("model", model, `an AI SDK model object, such as ${example}`);
}

/** Providers mark an error as passing, and leave the retry to their caller. */
export async function withRetries<T>(call: () => PromiseLike<T>, signal?: AbortSignal): Promise<T> {
  for (const delay of RETRY_DELAYS_MS) {
    try {
      return await call();
    } catch (error) {
      if (dig(error, "isRetryable") !== true) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, delay));
    signal?.throwIfAborted();
  }
  return call();
}
