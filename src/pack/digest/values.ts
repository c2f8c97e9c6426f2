// The index of exact values that are no longer visible.
import { firstWords } from "../../text/excerpt.ts";
import type { Tokenizer } from "../../tokens/counter.ts";
import { shellCommand, subjectOf, toolName } from "./action.ts";
import { findValues, type ValueKind } from "./find-values.ts";
import type { Gathered, Hidden } from "./gather.ts";
import { SEARCHED_IN_PIECE, valuesOf } from "./piece-values.ts";

const HEADING = "Values no longer shown:";

/** A value that the model used is far more likely to be needed than one that it only saw. */
const WEIGHT_BY = { action: 2.5, model: 1.5, user: 1, tool: 1 };
const WEIGHT_OF: Record<ValueKind, number> = { id: 1.5, path: 1.5, date: 1, amount: 0.5, name: 1, detail: 0.1 };
/** A mention this many entries back counts half. */
const HALF_AGE = 24;
/** Among more values than this, each one in a piece counts for less. */
const CROWD = 60;
/** How much text is searched, newest first, for each token of room. */
const SEARCHED_PER_TOKEN = 40;
const LEAST_SEARCHED = 200_000;
const MISSES = 40;

export interface Value {
  text: string;
  key: string | undefined;
  /** The piece that it is listed under. */
  source: Hidden;
  /** Its place in that piece. */
  position: number;
  score: number;
}

function weightBy({ piece, by }: Hidden): number {
  return piece.kind === "call" || (by === "model" && shellCommand(piece.text)) ? WEIGHT_BY.action : WEIGHT_BY[by];
}

/** The hidden values, most likely to be needed for their size first. */
export function rankValues({ hidden, visible, length }: Gathered, tokens: number): Value[] {
  const shown = new Set<string>();
  for (const text of visible) findValues(text, (value) => shown.add(value));
  const values = new Map<string, Value>();
  // Dumps have their own limit, so that they cannot crowd out what was said and done long ago.
  const unsearched = { dumps: Math.max(LEAST_SEARCHED, tokens * SEARCHED_PER_TOKEN), rest: LEAST_SEARCHED };

  for (const item of hidden.toReversed()) {
    const pool = item.piece.text.length > 400 ? "dumps" : "rest";
    if (unsearched[pool] <= 0) continue;
    unsearched[pool] -= Math.min(item.piece.text.length, SEARCHED_IN_PIECE);
    const inPiece = valuesOf(item.piece).filter(({ text }) => !shown.has(text));
    const weight = weightBy(item) / (1 + (length - item.index) / HALF_AGE) / Math.sqrt(1 + inPiece.length / CROWD);
    let position = 0;
    for (const { text: found, kind, key } of inPiece) {
      const value = values.get(found) ?? { text: found, key, source: item, position, score: 0 };
      // A key says what a value is, and a result says more about it than the call that used it.
      if (key && (!value.key || (item.by === "tool" && value.source.by !== "tool")))
        Object.assign(value, { key, source: item, position });
      position++;
      value.score += (weight * WEIGHT_OF[kind]) / Math.sqrt(2 + found.length / 4);
      values.set(found, value);
    }
  }
  return [...values.values()].sort((a, b) => b.score - a.score);
}

const printed = ({ text }: Value): string => (/[\s,;]/.test(text) ? JSON.stringify(text) : text);

/** The source's order, so that the second id goes with the second date. */
const asWritten = (a: Value, b: Value): number => a.source.index - b.source.index || a.position - b.position;

/** The chosen values, printed as `source: key=a, b; key=c`. */
export class ValueIndex {
  readonly #count: Tokenizer;
  readonly #labelOf: (source: Hidden) => string;
  readonly #sources = new Map<string, { index: number; keys: Map<string, Value[]> }>();

  constructor(count: Tokenizer, labelOf: (source: Hidden) => string) {
    this.#count = count;
    this.#labelOf = labelOf;
  }

  /** Adds what fits in `tokens` and is not part of `alreadyShown`. Returns what that took. */
  fill(values: readonly Value[], tokens: number, alreadyShown: string): number {
    let [used, misses] = [0, 0];
    const endings = new Set<string>();
    for (const value of values) {
      const { text, key = "", source } = value;
      if (endings.has(text) || alreadyShown.includes(text)) continue;
      const label = this.#labelOf(source);
      const group = this.#sources.get(label) ?? { index: source.index, keys: new Map<string, Value[]>() };
      const name = key && firstWords(key, 48);
      const opening = (this.#sources.size === 0 ? `${HEADING}\n` : "") + (group.keys.size === 0 ? `- ${label}:` : "");
      const cost = this.#count(`${opening} ${name && !group.keys.has(name) ? `${name}=` : ""}${printed(value)},`);
      if (used + cost > tokens) {
        if (++misses > MISSES) break;
        continue;
      }
      used += cost;
      // A path also shows its file name, and `self.load_all` shows `load_all`.
      for (const { index } of text.matchAll(/[./]/g)) endings.add(text.slice(index + 1));
      if (group.keys.has(name)) group.keys.get(name)?.push(value);
      else group.keys.set(name, [value]);
      this.#sources.set(label, group);
    }
    return used;
  }

  lines(): string[] {
    const lines = [...this.#sources]
      .sort(([, a], [, b]) => a.index - b.index)
      .map(([label, { keys }]) => {
        const fields = [...keys]
          .sort(([a], [b]) => Number(b === "") - Number(a === ""))
          .map(([key, list]) => `${key && `${key}=`}${list.toSorted(asWritten).map(printed).join(", ")}`);
        return `- ${label}: ${fields.join("; ")}`;
      });
    return lines.length > 0 ? [HEADING, ...lines] : [];
  }
}

/** With less room than this, values are listed by tool. With more, by call, which says which belong together. */
const ROOM_TO_NAME_CALLS = 700;

/** Names where values came from. */
export function sourceLabels({ hidden, refOf }: Gathered, room: number, withRefs: boolean): (source: Hidden) => string {
  const prose = new Map(
    hidden
      .filter(({ by, piece }) => by === "model" && piece.kind === "text")
      .map(({ index, piece }) => [index, piece.text]),
  );
  const labels = new Map<Hidden, string>();
  const labelOf = ({ by, piece, call, index }: Hidden): string => {
    if (by === "model") return piece.kind === "call" ? `given to ${toolName(piece)}` : "assistant";
    if (by === "user") return shellCommand(prose.get(index - 1) ?? "") ? "command output" : "user role";
    if (!call || room < ROOM_TO_NAME_CALLS) return toolName(call);
    const subject = subjectOf(call, 40).replace(/(?<=^| )\S{12,}(?=\/[^/ ]+\/[^/ ]+$)/, "…");
    return `${toolName(call)}(${subject})${withRefs ? ` [ref ${refOf(index)}]` : ""}`;
  };
  return (source) => {
    if (!labels.has(source)) labels.set(source, labelOf(source));
    return labels.get(source) ?? "";
  };
}
