import { parseJson } from "../../base/json/object.ts";
import { headAndTail } from "../../base/text/excerpt.ts";
import { stubText } from "../outline/marks.ts";
import type { SizedPiece } from "../outline/outline.ts";
import type { Tokenizer } from "../tokens/counter.ts";
import { fitToTokens } from "../tokens/fit.ts";

export interface Shortening {
  ref: string;
  canRecall: boolean;
  count: Tokenizer;
}

/** Fewer characters than this say nothing, so the stub stands alone. */
const LEAST_EXCERPT = 24;
/** Shorter arguments are ids, paths and flags, and no longer than a stub. */
const LEAST_LONG_ARGUMENT = 120;

function excerpt(text: string, length: number, { ref, canRecall }: Shortening): string {
  const stub = (missing: string): string => stubText(`${missing.length} characters`, ref, canRecall);
  return length < LEAST_EXCERPT ? stub(text) : headAndTail(text, length, (middle) => `\n${stub(middle)}\n`);
}

/** The spans of the long string values in valid JSON. Working on the text keeps key order and large integers. */
function longStrings(json: string): { start: number; end: number; text: string }[] {
  const spans = [];
  for (let start = json.indexOf('"'); start >= 0; ) {
    let end = start + 1;
    while (json[end] !== '"') end += json[end] === "\\" ? 2 : 1;
    end++;
    const isKey = /^\s*:/.test(json.slice(end, end + 16));
    if (end - start > LEAST_LONG_ARGUMENT && !isKey)
      spans.push({ start, end, text: JSON.parse(json.slice(start, end)) as string });
    start = json.indexOf('"', end);
  }
  return spans;
}

/** Shortens the long strings in a call's arguments and keeps the rest. Failing that, one field holds an excerpt of all. */
function shortenArguments(json: string, tokens: number, shortening: Shortening): string {
  const { count } = shortening;
  const spans = json.trimStart().startsWith("{") && parseJson(json) !== undefined ? longStrings(json) : [];
  const render = (length: number): string => {
    let [result, from] = ["", 0];
    for (const { start, end, text } of spans) {
      if (text.length <= length + LEAST_LONG_ARGUMENT / 2) continue;
      result += json.slice(from, start) + JSON.stringify(excerpt(text, length, shortening));
      from = end;
    }
    return result + json.slice(from);
  };
  // With no tokens to spare the shape is still worth a few: it holds the path or id that the call was about.
  const shapeTokens = Math.max(tokens, 60);
  const barest = render(0);
  if (spans.length > 0 && barest.length < shapeTokens * 16 && count(barest) <= shapeTokens) {
    return fitToTokens(render, count, tokens, json.length, 3 / spans.length);
  }
  return fitToTokens(
    (length) => JSON.stringify({ shortened: excerpt(json, length, shortening) }),
    count,
    tokens,
    json.length - 1,
  );
}

/** Text to stand in for a piece, in at most `tokens` if a stub alone is no larger. */
export function shortenPiece(piece: SizedPiece, tokens: number, shortening: Shortening): string {
  const { text, media } = piece;
  if (media || !text) return stubText(media?.kind ?? "attachment", shortening.ref, shortening.canRecall);
  if (piece.kind === "call" && piece.json) return shortenArguments(text, tokens, shortening);
  return fitToTokens(
    (length) => excerpt(text, length, shortening),
    shortening.count,
    tokens,
    text.length - 1,
    text.length / piece.tokens,
  );
}
