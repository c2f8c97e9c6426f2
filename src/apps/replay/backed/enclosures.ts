// The part of a text that a reader would take to be about an id, whatever the layout.

export interface Range {
  start: number;
  end: number;
}

/** Brackets, commas, strings, and the start of a line that cannot go on with the JSON above it. */
const MARK = /[[\]{},]|"(?:[^"\\\n]|\\.){0,2000}"|\n(?=[^\s"[\]{}])/g;
/** `status: open`, with no second field after it. */
const FIELD_LINE = /^\s*"?[\w.]+"?\s*[:=](?!.*\w"?(?:: |=))/;

/** The innermost brackets round each offset. Those with one item, as in `get({"id": …}) → …`, set nothing apart. */
function bracketsAround(text: string, offsets: readonly number[]): Map<number, Range> {
  const ranges = new Map<number, Range>();
  const open: { start: number; closer: string; hasComma: boolean }[] = [];
  const waiting: number[] = [];
  let next = 0;
  for (const { 0: mark, index } of text.matchAll(MARK)) {
    for (; (offsets[next] ?? index) < index; next++) waiting.push(offsets[next] as number);
    const innermost = open.at(-1);
    if (mark === "{" || mark === "[") open.push({ start: index, closer: mark === "{" ? "}" : "]", hasComma: false });
    else if (mark === "\n") open.length = 0;
    else if (mark === "," && innermost) innermost.hasComma = true;
    else if (mark === innermost?.closer) {
      open.pop();
      const range = { start: innermost.start, end: index };
      while (innermost.hasComma && (waiting.at(-1) ?? -1) > range.start) ranges.set(waiting.pop() as number, range);
    }
  }
  return ranges;
}

/** The lines of a text. One that holds a single field goes on with the line above it. */
function blocksOf(text: string): Range[] {
  const blocks: Range[] = [];
  let start = 0;
  for (const line of text.split("\n")) {
    const [last, end] = [blocks.at(-1), start + line.length];
    if (last && FIELD_LINE.test(line)) last.end = end;
    else blocks.push({ start, end });
    start = end + 1;
  }
  return blocks;
}

/** For each offset, in rising order: the object or list that it is in, or else its line. */
export function enclosuresOf(text: string, offsets: readonly number[]): Range[] {
  const brackets = bracketsAround(text, offsets);
  const blocks = brackets.size < offsets.length ? blocksOf(text) : [];
  let block = 0;
  return offsets.map((offset) => {
    while ((blocks[block]?.end ?? offset) < offset) block++;
    return brackets.get(offset) ?? (blocks[block] as Range);
  });
}
