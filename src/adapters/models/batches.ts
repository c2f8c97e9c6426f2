import { messageOf } from "../../base/errors.ts";
import { dig } from "../../base/json/object.ts";

type Embed = (texts: string[]) => Promise<Float32Array[]>;

const TOO_MANY = /batch|too (many|large)|at most|(more|larger|greater) than|maximum|exceed/i;

/** Reads the errors of OpenAI's client and of the AI SDK's providers. */
function refusesBatch(error: unknown): boolean {
  const status = dig(error, "status") ?? dig(error, "statusCode");
  return status === 413 || ((status === 400 || status === 422) && TOO_MANY.test(messageOf(error)));
}

/** Embeds in batches, and halves them for a server that refuses their size. A size is kept once it has worked. */
export function inBatches(embed: Embed): (texts: readonly string[], most?: number) => Promise<Float32Array[]> {
  let learned = Number.POSITIVE_INFINITY;
  return async (texts, most = Number.POSITIVE_INFINITY) => {
    const vectors: Float32Array[] = [];
    let size = Math.min(most, learned);
    let wasRefused = false;
    for (let start = 0; start < texts.length; ) {
      const batch = texts.slice(start, start + size);
      try {
        for (const vector of await embed(batch)) vectors.push(vector);
        start += batch.length;
      } catch (error) {
        if (batch.length === 1 || !refusesBatch(error)) throw error;
        size = Math.ceil(batch.length / 2);
        wasRefused = true;
      }
    }
    if (wasRefused) learned = size;
    return vectors;
  };
}
