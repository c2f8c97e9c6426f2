// The last resort for a newest step that cannot fit. Any other call is sent with its real arguments or not at all.
import { parseJson } from "../../base/json/object.ts";
import { fitToTokens } from "../tokens/fit.ts";
import { ends, type Stubbing } from "./stub.ts";

/** Shorter arguments are ids, paths and flags, and no longer than a stub. */
const LEAST_LONG_ARGUMENT = 120;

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
export function shortenArguments(json: string, tokens: number, stubbing: Stubbing): string {
  const { count } = stubbing;
  const spans = json.trimStart().startsWith("{") && parseJson(json) !== undefined ? longStrings(json) : [];
  const render = (length: number): string => {
    let [result, from] = ["", 0];
    for (const { start, end, text } of spans) {
      if (text.length <= length + LEAST_LONG_ARGUMENT / 2) continue;
      result += json.slice(from, start) + JSON.stringify(ends(text, length, stubbing));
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
    (length) => JSON.stringify({ shortened: ends(json, length, stubbing) }),
    count,
    tokens,
    json.length - 1,
  );
}
