// Search hits, as grep and ripgrep print them. A clip is one hit with its file. Definitions stand out, as do rare uses.
import { counted } from "../../../base/text/grouped.ts";
import { type Clip, gapOf, joinedLines, type Reader } from "../clip.ts";
import { soundsLikeFailure } from "../failure.ts";
import { linesOf, shapeOf, shareMatching, tally } from "./lines.ts";

/** `src/a.ts:12:text`, the same without a number, or a line of context: `src/a.ts-13-text`. */
const HIT = /^((?:[A-Z]:)?[^\s:]{0,240}\.[A-Za-z]\w{0,7})(?::\d{1,7}:|-\d{1,7}-|:)/;
/** With `--heading`, a file's path has a line of its own, and its hits only their numbers. */
const FILE_HEADING = /^[^\s:]{1,240}\.[A-Za-z]\w{0,7}\r?$/;
const UNDER_HEADING = /^\d{1,7}[:-]/;
const DEFINITION = /\b(function|def|class|interface|struct|enum|trait|type|fn|func|module)\s+[\w(]|#define\s/;
const SALIENCE = { definition: 0.5, rare: 0.4, failure: 0.5 };

export const readHits: Reader = (text, origin) => {
  const lines = linesOf(text).filter((line) => line.trim());
  const hasHeadings = FILE_HEADING.test(lines[0] ?? "") && shareMatching(lines, UNDER_HEADING) >= 0.4;
  if (origin.file || lines.length < 4 || !(hasHeadings || shareMatching(lines, HIT) >= 0.7)) return undefined;

  const contents = lines.map((line) => line.replace(hasHeadings ? UNDER_HEADING : HIT, "").slice(0, 400));
  const shapes = contents.map(shapeOf);
  const counts = tally(shapes);
  const clipAt = (index: number): Clip => {
    const content = contents[index] ?? "";
    const salience =
      SALIENCE.definition * Number(DEFINITION.test(content)) +
      SALIENCE.failure * Number(/^[\d: ]{0,12}(fatal )?error/.test(content) && soundsLikeFailure(content)) +
      (counts.size <= lines.length / 2 ? SALIENCE.rare / (counts.get(shapes[index] ?? "") ?? 1) : 0);
    return { text: lines[index] ?? "", salience };
  };
  const parts: Clip[] = [];
  let hitsOfFile: Clip[] = [];
  for (const [index, line] of lines.entries()) {
    if (!hasHeadings) parts.push(clipAt(index));
    else if (FILE_HEADING.test(line) && !UNDER_HEADING.test(line)) {
      hitsOfFile = [];
      parts.push(fileClip(line, hitsOfFile));
    } else hitsOfFile.push(clipAt(index));
  }

  const around = (body: string, hidden: readonly number[]): string => {
    if (hidden.length === 0) return body;
    const files = new Set(hidden.map((i) => (hasHeadings ? i : HIT.exec(lines[i] ?? "")?.[1])));
    files.delete(undefined);
    const count = hidden.reduce((sum, i) => sum + (parts[i]?.parts?.length ?? 1), 0);
    return joinedLines(body, gapOf(`${counted(count, "more line")}, in ${counted(files.size, "file")}`));
  };
  return { text: "", salience: 0, isHeading: true, parts, around };
};

function fileClip(path: string, parts: readonly Clip[]): Clip {
  const around = (body: string, { length }: readonly number[]): string =>
    joinedLines(path, body, length > 0 && gapOf(counted(length, "more line")));
  return { text: path, salience: 0, isHeading: true, parts, around };
}
