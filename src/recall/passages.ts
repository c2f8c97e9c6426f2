// Pages and searches the texts of entries, wherever they are kept.
import { HoldallError, invalidOption } from "../error.ts";
import { bm25 } from "../search/bm25.ts";
import { codePointStart, tidyBoundary } from "../text/boundary.ts";
import type { Tokenizer } from "../tokens/counter.ts";
import { fitToTokens } from "../tokens/fit.ts";
import type { Passage } from "./passage.ts";

export const DEFAULT_QUERY_BUDGET = 2000;
/** Long texts are searched in chunks of about this many tokens, and fewer when the budget is small. */
const CHUNK_TOKENS = 250;
const CHARS_PER_TOKEN = 3;
const MISSES = 20;

function part(whole: Passage, offset: number, text: string): Passage {
  const end = offset + text.length;
  return { ...whole, text, offset, ...(end < whole.text.length && { next: end }) };
}

/** The part of an entry's text from `offset` that fits the budget. Pages join up to the exact text. */
export function pageOf(whole: Passage, offset: number, budget: number | undefined, count: Tokenizer): Passage {
  if (offset > whole.text.length)
    throw invalidOption("offset", offset, `at most ${whole.text.length}, the length of this entry's text`);
  const start = codePointStart(whole.text, offset);
  const rest = whole.text.slice(start);
  if (budget === undefined || (rest.length <= budget * 16 && count(rest) <= budget)) return part(whole, start, rest);
  const text = fitToTokens((length) => rest.slice(0, codePointStart(rest, length)), count, budget, rest.length);
  if (!text)
    throw new HoldallError("BUDGET_TOO_SMALL", `A budget of ${budget} tokens holds none of this text. Raise it.`);
  return part(whole, start, text);
}

function chunksOf(whole: Passage, length: number): Passage[] {
  const chunks: Passage[] = [];
  for (let start = 0; start < whole.text.length; ) {
    const boundary = tidyBoundary(whole.text, start + length, -1, Math.floor(length / 2));
    const end = boundary > start ? boundary : codePointStart(whole.text, start + length);
    chunks.push(part(whole, start, whole.text.slice(start, end)));
    start = end;
  }
  return chunks;
}

/** The passages that best match a query, best first and together within the budget. */
export function bestPassages(wholes: readonly Passage[], query: string, budget: number, count: Tokenizer): Passage[] {
  const chunkLength = Math.max(40, Math.min(CHUNK_TOKENS, Math.floor(budget / 2)) * CHARS_PER_TOKEN);
  const chunks = wholes.flatMap((whole) => chunksOf(whole, chunkLength));
  const scores = bm25(
    query,
    chunks.map((chunk) => chunk.text),
  );
  // Reversed, so that the newest wins a tie.
  const ranked = chunks
    .map((chunk, i) => ({ chunk, score: scores[i] ?? 0 }))
    .filter(({ score }) => score > 0)
    .reverse()
    .sort((a, b) => b.score - a.score);

  const chosen = new Map<string, Passage>();
  let [left, misses] = [budget, 0];
  for (const { chunk, score } of ranked) {
    if (chosen.has(chunk.text)) continue;
    const cost = count(chunk.text) + Number(chosen.size > 0);
    if (cost <= left) {
      chosen.set(chunk.text, { ...chunk, score });
      left -= cost;
    } else if (chosen.size === 0) {
      // The best match is worth having in part.
      const text = fitToTokens(
        (length) => chunk.text.slice(0, codePointStart(chunk.text, length)),
        count,
        left,
        chunk.text.length,
      );
      return text ? [{ ...chunk, text, score, next: (chunk.offset ?? 0) + text.length }] : [];
    } else if (++misses > MISSES) break;
  }
  return [...chosen.values()];
}
