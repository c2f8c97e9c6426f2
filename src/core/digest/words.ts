// The user's earlier words, verbatim.

import { headAndTail } from "../../base/text/excerpt.ts";
import { indented } from "../outline/marks.ts";
import type { Tokenizer } from "../tokens/counter.ts";
import { fitToTokens } from "../tokens/fit.ts";
import type { Line } from "./digest-part.ts";
import type { Gathered } from "./gather.ts";

/** Messages that open alike this often come from a template, as command output does. */
const REPETITIVE = 3;
const SHAPE_LENGTH = 20;
const LEAST_EXCERPT_TOKENS = 40;

const shapeOf = (text: string): string =>
  text
    .slice(0, 4 * SHAPE_LENGTH)
    .replace(/\p{N}+/gu, "0")
    .slice(0, SHAPE_LENGTH);

export interface Words {
  /** Each list is best first. */
  distinct: Line[];
  repetitive: Line[];
}

/** `share` is the room that the words are sure to get. No one message takes more than half of it. */
export function earlierWords({ hidden }: Gathered, share: number, count: Tokenizer): Words {
  const latest = new Map<string, { index: number; text: string; tokens: number; shape: string }>();
  const shapes = new Map<string, number>();
  for (const { index, piece, by, dropped } of hidden) {
    if (by !== "user" || !dropped || piece.kind !== "text" || !piece.text.trim()) continue;
    const shape = shapeOf(piece.text);
    shapes.set(shape, (shapes.get(shape) ?? 0) + 1);
    // Keyed by a bounded part, since engines hash very long strings by their length alone.
    const key = piece.text.length > 2000 ? String(index) : piece.text;
    latest.delete(key);
    latest.set(key, { index, text: piece.text, tokens: piece.tokens, shape });
  }

  const most = Math.max(LEAST_EXCERPT_TOKENS, share / 2);
  const ranked = (repetitive: boolean): Line[] => {
    const messages = [...latest.values()].filter(({ shape }) => (shapes.get(shape) ?? 0) >= REPETITIVE === repetitive);
    return messages
      .map(({ index, text, tokens }, i) => {
        const fromAnEnd = Math.min(i, messages.length - 1 - i + 0.5);
        const excerpt = (length: number): string => headAndTail(text, length, () => " […] ");
        const write = (): string =>
          `- ${indented(tokens <= most ? text.trim() : fitToTokens(excerpt, count, most, text.length - 1)).trimStart()}`;
        return { index, tokens: Math.min(tokens, most), write, burden: (tokens + 10) * Math.sqrt(1 + fromAnEnd) };
      })
      .filter(({ tokens }) => !repetitive || tokens < most)
      .sort((a, b) => a.burden - b.burden);
  };
  return { distinct: ranked(false), repetitive: ranked(true) };
}
