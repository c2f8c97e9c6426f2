// The index of exact values that are no longer visible.
import type { Tokenizer } from "../tokens/counter.ts";
import { shellCommand, shortName, subjectOf, toolName } from "./action.ts";
import { findValues, type ValueKind } from "./find-values.ts";
import type { Gathered, Hidden } from "./gather.ts";
import { type PieceValue, SEARCHED_IN_PIECE, valuesOf } from "./piece-values.ts";

const HEADING = "Values no longer shown:";

/** A value that the model used is far more likely to be needed than one that it only saw. */
const WEIGHT_BY = { action: 2.5, model: 1.5, user: 1, tool: 1 };
const WEIGHT_OF: Record<ValueKind, number> = { id: 1.5, path: 1.5, date: 1, amount: 0.5, name: 1, detail: 0.1 };
/** A mention fades quickly over the first entries after it, and then slowly: agents do come back to old values. */
const AGE = { entries: 8, power: 0.6 };
/** Among more values than this, each one in a piece counts for less. */
const CROWD = 10;
/** How much text is searched, newest first, for each token of room. */
const SEARCHED_PER_TOKEN = 40;
const LEAST_SEARCHED = 200_000;
/** A longer piece is a dump. The model's own pieces get more, since a call often names its target beside a payload. */
const LONGEST_REMARK = { model: 2000, user: 400, tool: 400 };
const MISSES = 40;
/** Once labels have taken this much of the room, further results are listed by tool, not by call. */
const LABELS = { share: 0.1, most: 400 };

export interface Value {
  text: string;
  key: string | undefined;
  /** The piece that it is listed under. */
  source: Hidden;
  /** Its place in that piece. */
  position: number;
  /** It would be found in running text too, unlike a short field of JSON such as a status. */
  isWord: boolean;
  score: number;
}

function weightBy({ piece, by }: Hidden): number {
  return piece.kind === "call" || (by === "model" && shellCommand(piece.text)) ? WEIGHT_BY.action : WEIGHT_BY[by];
}

/** The hidden values, most likely to be needed for their size first. */
export function rankValues({ hidden, visible, length }: Gathered, tokens: number): Value[] {
  // A value that is still shown is here as null.
  const values = new Map<string, Value | null>();
  for (const shown of visible) {
    if (typeof shown === "string") findValues(shown, (text) => values.set(text, null));
    else for (const { text } of valuesOf(shown)) values.set(text, null);
  }
  const ranked: Value[] = [];
  // Dumps have their own limit, so that they cannot crowd out what was said and done long ago.
  const searched = Math.max(LEAST_SEARCHED, tokens * SEARCHED_PER_TOKEN);
  const unsearched = { dumps: searched, rest: searched };

  for (let i = hidden.length - 1; i >= 0 && (unsearched.dumps > 0 || unsearched.rest > 0); i--) {
    const item = hidden[i] as Hidden;
    const pool = item.piece.text.length > LONGEST_REMARK[item.by] ? "dumps" : "rest";
    if (unsearched[pool] <= 0) continue;
    unsearched[pool] -= Math.min(item.piece.text.length, SEARCHED_IN_PIECE);
    const inPiece = valuesOf(item.piece);
    const fading = (1 + (length - item.index) / AGE.entries) ** AGE.power;
    const weight = weightBy(item) / fading / Math.sqrt(1 + inPiece.length / CROWD);
    for (let position = 0; position < inPiece.length; position++) {
      const { text, kind, key } = inPiece[position] as PieceValue;
      let value = values.get(text);
      if (value === null) continue;
      if (!value) {
        value = { text, key, source: item, position, isWord: kind !== "detail", score: 0 };
        values.set(text, value);
        ranked.push(value);
      }
      // A key says what a value is, and a result says more about it than the call that used it.
      if (key && (!value.key || (item.by === "tool" && value.source.by !== "tool")))
        Object.assign(value, { key, source: item, position });
      value.score += (weight * WEIGHT_OF[kind]) / Math.sqrt(2 + text.length / 4);
    }
  }
  return ranked.sort((a, b) => b.score - a.score);
}

const printed = ({ text }: Value): string => (/[\s,;]/.test(text) ? JSON.stringify(text) : text);

/** The source's order, so that the second id goes with the second date. */
const asWritten = (a: Value, b: Value): number => a.source.index - b.source.index || a.position - b.position;

/** The chosen values, printed as `source: key=a b; key=c`. A comma would cost a token a value. */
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
    let [used, misses, labelTokens] = [0, 0, 0];
    const labelRoom = Math.min(tokens * LABELS.share, LABELS.most);
    const shown = new Set<string>();
    // A path also shows its file name, and `self.load_all` shows `load_all`.
    const show = (text: string): void => {
      shown.add(text);
      for (let i = 0; i < text.length; i++) if (text[i] === "/" || text[i] === ".") shown.add(text.slice(i + 1));
    };
    findValues(alreadyShown, show);
    for (const value of values) {
      const { text, key = "", source, isWord } = value;
      if (shown.has(text) || (!isWord && alreadyShown.includes(text))) continue;
      const ownLabel = this.#labelOf(source);
      const byTool = source.by === "tool" && !this.#sources.has(ownLabel) && labelTokens > labelRoom;
      const label = byTool ? toolName(source.call) : ownLabel;
      const group = this.#sources.get(label) ?? { index: source.index, keys: new Map<string, Value[]>() };
      const name = key && shortName(key, 48);
      const heading = this.#sources.size === 0 ? HEADING : "";
      const opening = group.keys.size === 0 ? `${heading}\n- ${label}:` : group.keys.has(name) ? "" : ";";
      const cost = this.#count(`${opening} ${name && !group.keys.has(name) ? `${name}=` : ""}${printed(value)}`);
      if (used + cost > tokens) {
        if (++misses > MISSES) break;
        continue;
      }
      used += cost;
      if (group.keys.size === 0) labelTokens += this.#count(opening);
      show(text);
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
          .map(([key, list]) => `${key && `${key}=`}${list.toSorted(asWritten).map(printed).join(" ")}`);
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
