// Writes all the clips of a reading as short texts, each of which makes sense alone.
import { type Clip, joinedLines } from "../clips/clip.ts";

/** Joins neighbours for as long as they stay within `length`. */
function joinedUpTo(texts: readonly string[], length: number, joiner: string): string[] {
  const joined: string[] = [];
  for (const text of texts) {
    const last = joined.at(-1);
    if (last === undefined || last.length + text.length >= length) joined.push(text);
    else joined[joined.length - 1] = last + joiner + text;
  }
  return joined;
}

/** A run of lines may be divided. A table's row may not, though a cell can hold a line break; only tables have no gaps. */
function textsOfPart(part: Clip, owner: Clip, length: number): string[] {
  const isRunOfLines = !part.parts && owner.gap && owner.joiner === undefined;
  return isRunOfLines && part.text.length > length ? part.text.split("\n") : clipTexts(part, length);
}

/** Texts of about `length` characters. Each repeats what its clips stand under: a header, a heading or the outer record. */
export function clipTexts(clip: Clip, length: number): string[] {
  const { text, parts, identity, around, joiner = "\n" } = clip;
  if (!parts?.length) return [text];
  const texts = parts.flatMap((part) => textsOfPart(part, clip, length));
  if (around)
    return joinedUpTo(texts, Math.max(length - text.length, text.length), joiner).map((body) => around(body, []));
  if (text.length <= length / 2)
    return joinedUpTo(texts, length - text.length, joiner).map((body) => joinedLines(text, body));
  // A long record would crowd out its own parts, so it is given once, and they stand under its id.
  const id = identity && `Within the record with ${identity.key}=${identity.values}:`;
  return [text, ...joinedUpTo(texts, length, joiner).map((body) => joinedLines(id, body))];
}
