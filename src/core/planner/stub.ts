// What stands in for text that is left out of a piece.
import { tidyBoundary } from "../../base/text/boundary.ts";
import { headAndTail } from "../../base/text/excerpt.ts";
import { stubText } from "../outline/marks.ts";
import type { Tokenizer } from "../tokens/counter.ts";

export interface Stubbing {
  ref: string;
  recallTool: string | undefined;
  count: Tokenizer;
}

/** Fewer characters than this say nothing, so the stub stands alone. */
const LEAST_EXCERPT = 24;

/** An excerpt, whose gaps say what they hide, and the stub that says where the whole is. */
export const withStub = (excerpt: string, { ref, recallTool }: Stubbing): string =>
  `${excerpt}\n${stubText("parts", ref, recallTool, true)}`;

/** As `ends`, for records. The end of the last would seem to belong to the first, so only the start is given. */
export function startOf(text: string, length: number, stubbing: Stubbing): string {
  if (length < LEAST_EXCERPT) return ends(text, length, stubbing);
  const start = text.slice(0, tidyBoundary(text, length, -1, Math.floor(length / 2)));
  return withStub(`${start.toWellFormed()} […]`, stubbing);
}

/** About `length` characters from a text's two ends, for where there is no room for even one clip. */
export function ends(text: string, length: number, stubbing: Stubbing): string {
  if (length < LEAST_EXCERPT) return stubText(`${text.length} characters`, stubbing.ref, stubbing.recallTool);
  return withStub(
    headAndTail(text, length, () => " […] "),
    stubbing,
  );
}
