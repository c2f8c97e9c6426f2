// Pages and searches the texts of entries, wherever they are kept.
import { HoldallError, invalidOption } from "../../base/errors.ts";
import { codePointStart, tidyBoundary } from "../../base/text/boundary.ts";
import type { Piece, Role } from "../formats/index.ts";
import { Pairing } from "../outline/pairing.ts";
import { postingsOf, scoreTexts } from "../search/bm25.ts";
import type { Passage } from "../search/passage.ts";
import { bestOf, CANDIDATES, type Candidate } from "../search/select.ts";
import { createTermHasher, queryTerms } from "../search/term-hashes.ts";
import type { Tokenizer } from "../tokens/counter.ts";
import { fitToTokens } from "../tokens/fit.ts";

export const DEFAULT_QUERY_BUDGET = 2000;
/** Long texts are searched in chunks of about this many tokens, and fewer when the budget is small. */
const CHUNK_TOKENS = 250;
const CHARS_PER_TOKEN = 3;
const CALL_LENGTH = 200;

export function partOf(whole: Passage, offset: number, text: string): Passage {
  const end = offset + text.length;
  return { ...whole, text, offset, ...(end < whole.text.length && { next: end }) };
}

/** The part of an entry's text from `offset` that fits the budget. Pages join up to the exact text. */
export function pageOf(whole: Passage, offset: number, budget: number | undefined, count: Tokenizer): Passage {
  if (offset > whole.text.length)
    throw invalidOption("offset", offset, `at most ${whole.text.length}, the length of this entry's text`);
  const start = codePointStart(whole.text, offset);
  const rest = whole.text.slice(start);
  if (budget === undefined || (rest.length <= budget * 16 && count(rest) <= budget)) return partOf(whole, start, rest);
  const text = fitToTokens((length) => rest.slice(0, codePointStart(rest, length)), count, budget, rest.length);
  if (!text)
    throw new HoldallError("BUDGET_TOO_SMALL", `A budget of ${budget} tokens holds none of this text. Raise it.`);
  return partOf(whole, start, text);
}

function chunksOf(whole: Passage, length: number): Passage[] {
  const chunks: Passage[] = [];
  for (let start = 0; start < whole.text.length; ) {
    const boundary = tidyBoundary(whole.text, start + length, -1, Math.floor(length / 2));
    const end = boundary > start ? boundary : codePointStart(whole.text, start + length);
    chunks.push(partOf(whole, start, whole.text.slice(start, end)));
    start = end;
  }
  return chunks;
}

/** An entry's whole text, and the pieces that it was made from. */
export interface Whole {
  passage: Passage;
  role: Role;
  pieces: readonly Piece[];
}

/** The parts of the entries that best match a query, best first and of a size that suits the budget. */
export function candidatesIn(wholes: readonly Whole[], query: string, budget: number): Candidate[] {
  const chunkLength = Math.max(40, Math.min(CHUNK_TOKENS, Math.floor(budget / 2)) * CHARS_PER_TOKEN);
  const termsOf = createTermHasher();
  const { calls } = new Pairing().extend(wholes);
  const rows = wholes.flatMap(({ passage: whole }, index) => {
    // Whoever asks about a call usually wants what it returned, which seldom repeats the tool's name or its path.
    const answered = calls[index]?.flatMap((call) => (call && call.index !== index ? call.piece : [])) ?? [];
    const asked = answered.map(({ name, text }) => `${name} ${text.slice(0, CALL_LENGTH)}`).join("\n");
    return chunksOf(whole, chunkLength).map((passage, i) => ({
      passage,
      terms: termsOf(i === 0 ? `${asked}\n${passage.text}` : passage.text),
    }));
  });
  const scores = scoreTexts(postingsOf(queryTerms(query), rows), rows);
  return bestOf(scores, CANDIDATES).map((i) => ({ ...(rows[i] as (typeof rows)[number]), score: scores[i] ?? 0 }));
}
