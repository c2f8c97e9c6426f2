// The fallback, for text with no shape that a reader knows. Its clips are all alike, so head and tail are kept.
import { codePointStart, tidyBoundary } from "../../../base/text/boundary.ts";
import { type Clip, gapCounting } from "../clip.ts";

const CLIP_LENGTH = 240;

const endsLine = (clip: Clip | undefined): boolean =>
  clip?.parts?.length ? endsLine(clip.parts.at(-1)) : clip?.text.endsWith("\n") === true;

/** A clip whose parts join up to a running text. They run from the offset `start`, each up to its offset in `ends`. */
export function runningText(parts: readonly Clip[], ends: readonly number[], start = 0): Clip {
  const gap = (first: number, end: number): string => {
    const note = gapCounting((ends[end - 1] ?? start) - (ends[first - 1] ?? start), "character");
    // What starts a line must still do so, or an item of a list would seem to go on from the gap.
    return `${first === 0 || endsLine(parts[first - 1]) ? "" : " "}${note}${endsLine(parts[end - 1]) ? "\n" : " "}`;
  };
  return { text: "", salience: 0, isHeading: true, parts, joiner: "", gap, around: (body) => body.trimEnd() };
}

/** Reads at most `mostRead` characters, from the two ends. The middle is then one clip, too large ever to be sent. */
export function readPlain(text: string, mostRead = text.length): Clip {
  const parts: Clip[] = [];
  const ends: number[] = [];
  for (let start = 0; start < text.length; ) {
    const isMiddle = start >= mostRead / 2 && start + CLIP_LENGTH < text.length - mostRead / 2;
    const wanted = isMiddle ? Math.ceil(text.length - mostRead / 2) : start + CLIP_LENGTH;
    const boundary = tidyBoundary(text, wanted, -1, CLIP_LENGTH / 2);
    const end = boundary > start ? boundary : codePointStart(text, wanted);
    parts.push({ text: text.slice(start, end), salience: 0 });
    ends.push(end);
    start = end;
  }
  return runningText(parts, ends);
}
