import type { Tokenizer } from "../tokens/counter.ts";

/** A line that may go into the digest. It is written only if it stands a chance. */
export interface Line {
  /** Orders the chosen lines. */
  index: number;
  /** A rough size. */
  tokens: number;
  write(): string;
  /** A shorter form, for when the full one does not fit. */
  brief?: string;
  /** Whether another line says as much. Finding out takes time, so it is asked only of a line that may fit. */
  isRedundant?(): boolean;
}

/** Once this many lines have not fitted, the rest are not tried. */
const MISSES = 24;

/** Lines under a heading, chosen best first and printed in the order of the conversation. */
export class DigestPart {
  readonly #heading: string;
  readonly #count: Tokenizer;
  readonly #chosen = new Map<Line, string>();

  constructor(heading: string, count: Tokenizer) {
    this.#heading = heading;
    this.#count = count;
  }

  /** Adds what fits in `tokens`, and returns what that took. */
  fill(lines: readonly Line[], tokens: number): number {
    let [used, misses] = [0, 0];
    for (const line of lines) {
      if (this.#chosen.has(line) || line.tokens > tokens - used || line.isRedundant?.()) continue;
      const heading = this.#chosen.size === 0 ? this.#count(`${this.#heading}\n`) : 0;
      const costOf = (text: string): number => heading + this.#count(`${text}\n`);
      const text = [line.write(), line.brief].find((form) => form !== undefined && used + costOf(form) <= tokens);
      if (text !== undefined) {
        this.#chosen.set(line, text);
        used += costOf(text);
      } else if (++misses > MISSES) break;
    }
    return used;
  }

  holds(lines: readonly Line[]): boolean {
    return lines.every((line) => this.#chosen.has(line));
  }

  lines(): string[] {
    const chosen = [...this.#chosen].sort(([a], [b]) => a.index - b.index).map(([, text]) => text);
    return chosen.length > 0 ? [this.#heading, ...chosen] : [];
  }
}
