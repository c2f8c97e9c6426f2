// Chooses clips within a number of tokens, and writes the chosen ones in their own order.
import type { Tokenizer } from "../tokens/counter.ts";
import { type Clip, joinedLines } from "./clip.ts";

/** A clip in one selection. Clips are cached and shared, so all that changes is kept here. */
export interface Choice {
  readonly clip: Clip;
  readonly owner: Choice | undefined;
  /** Its place among its owner's parts. */
  readonly position: number;
  parts: Choice[];
  /** What must be sent if this is, besides its owner. */
  needs?: Choice[] | undefined;
  score: number;
  taken: boolean;
}

/** About what a gap's note and a clip's frame take. The final text is counted exactly. */
const GAP_TOKENS = 7;
const FRAME_TOKENS = 2;
/** A shorter header is no longer than a reference to it. */
const LONG_HEADER = 100;
/** Once this many clips have not fitted, the rest are not tried. */
const MISSES = 30;
/** No tokenizer makes fewer tokens than this of a character, so a longer clip need not be counted. */
const LEAST_TOKENS_PER_CHARACTER = 1 / 16;

export function choiceOf(clip: Clip, owner?: Choice, position = 0): Choice {
  const choice: Choice = { clip, owner, position, parts: [], score: 0, taken: false };
  if (clip.parts) choice.parts = clip.parts.map((part, i) => choiceOf(part, choice, i));
  if (clip.parts?.some(({ isName }) => isName)) choice.needs = choice.parts.filter((part) => part.clip.isName);
  return choice;
}

/** The choices that can be sent for their own sake, in order. */
export function choicesIn(choice: Choice, found: Choice[] = []): Choice[] {
  if (!choice.clip.isHeading) found.push(choice);
  for (const part of choice.parts) choicesIn(part, found);
  return found;
}

export const bestFirst = (choices: readonly Choice[]): Choice[] => choices.toSorted((a, b) => b.score - a.score);

/** The text of a choice that was taken, with its taken parts and the gaps between them. */
export function written({ clip, parts }: Choice): string {
  if (parts.length === 0 && !clip.around) return clip.text;
  const texts: string[] = [];
  const hidden: number[] = [];
  let gapStart = 0;
  for (let position = 0; position < parts.length; position++) {
    const part = parts[position] as Choice;
    if (!part.taken) {
      hidden.push(position);
      continue;
    }
    if (clip.gap && gapStart < position) texts.push(clip.gap(gapStart, position));
    texts.push(written(part));
    gapStart = position + 1;
  }
  if (clip.gap && gapStart < parts.length) texts.push(clip.gap(gapStart, parts.length));
  const body = texts.join(clip.joiner ?? "\n");
  return clip.around ? clip.around(body, hidden) : joinedLines(clip.text, body);
}

/** A reading is cached for one way of counting, so a clip's size need be taken only once. */
const sizes = new WeakMap<Clip, number>();

export class Selection {
  /** The estimated size of all that is taken. */
  tokens = 0;
  readonly #count: Tokenizer;
  readonly #tiedTo: (choice: Choice) => readonly Choice[];
  readonly #headers = new Set<string>();
  readonly #takings: { choices: Choice[]; tokens: number }[] = [];

  /** `tiedTo` gives what else must be sent with a choice. It is asked only about those that are about to be taken. */
  constructor(count: Tokenizer, tiedTo: (choice: Choice) => readonly Choice[] = () => []) {
    this.#count = count;
    this.#tiedTo = tiedTo;
  }

  #costOf({ clip, owner, position }: Choice): number {
    let size = sizes.get(clip);
    if (size === undefined) {
      size = (clip.text ? this.#count(`${clip.text}\n`) : 0) + (clip.around ? FRAME_TOKENS : 0);
      sizes.set(clip, size);
    }
    if (clip.header && this.hasHeader(clip.header)) size -= this.#count(clip.header) - GAP_TOKENS;
    if (!owner?.clip.gap) return size;
    // A clip amid hidden ones splits a gap in two, and one between sent ones closes a gap.
    const hiddenAt = (i: number): number => Number(i >= 0 && owner.parts[i]?.taken === false);
    return size + (hiddenAt(position - 1) + hiddenAt(position + 1) - 1) * GAP_TOKENS;
  }

  /** Whether a table with this long header is taken, so that another need not repeat it. */
  hasHeader(header: string): boolean {
    return this.#headers.has(header);
  }

  /** Takes a choice with its owners and all that they need, if that fits in `tokens`. */
  take(choice: Choice, tokens: number): boolean {
    const missing = new Set(choice.taken ? [] : [choice]);
    let cost = 0;
    for (const each of missing) {
      if (each.clip.text.length * LEAST_TOKENS_PER_CHARACTER > tokens) return false;
      cost += this.#costOf(each) + (each.clip.gap ? GAP_TOKENS : 0);
      if (cost > tokens) return false;
      for (const needed of [each.owner, ...(each.needs ?? []), ...this.#tiedTo(each)])
        if (needed && !needed.taken) missing.add(needed);
    }
    for (const each of missing) {
      each.taken = true;
      const { header = "" } = each.clip;
      if (header.length >= LONG_HEADER) this.#headers.add(header);
    }
    this.#takings.push({ choices: [...missing], tokens: cost });
    this.tokens += cost;
    return true;
  }

  /** Takes, in the given order, what fits in a further `tokens`. */
  fill(choices: Iterable<Choice>, tokens: number): void {
    const limit = this.tokens + tokens;
    let misses = 0;
    for (const choice of choices) {
      if (!choice.taken && !this.take(choice, limit - this.tokens) && ++misses > MISSES) return;
    }
  }

  /** Gives back what was taken last until `write` returns at most `tokens`. The text is empty if nothing is left. */
  fit(write: () => string, tokens: number): { text: string; tokens: number } {
    for (let attempt = 1; this.#takings.length > 0; attempt++) {
      const text = write();
      const size = this.#count(text);
      if (size <= tokens) return { text, tokens: size };
      // The estimates may be far off under a caller's tokenizer, so each attempt gives back more.
      const goal = this.tokens - (size - tokens) * attempt;
      while (this.tokens > goal && this.#takings.length > 0) {
        const last = this.#takings.pop();
        for (const choice of last?.choices ?? []) choice.taken = false;
        this.tokens -= last?.tokens ?? 0;
      }
    }
    return { text: "", tokens: 0 };
  }
}
