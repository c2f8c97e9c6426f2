// What stated a forgotten fact must not come back through a summary.
import type { Reading } from "../../../core/formats/index.ts";
import type { Link } from "../../log/log.ts";
import { type Forgotten, isForgotten } from "../../memory/forgotten.ts";

export interface ReadEntry extends Reading {
  link: Link;
}

/** A call goes with its result. One that saved the fact and was logged after `forget` is known only by the id in that result. */
function censored(step: readonly ReadEntry[], forgotten: Forgotten): ReadEntry[] {
  const hidden = new Set(step.filter(({ link, pieces }) => isForgotten(forgotten, link.hash, pieces)));
  const results = [...hidden].flatMap(({ pieces }) => pieces.filter(({ kind }) => kind === "result"));
  const calls = new Set(results.map(({ id }) => id));
  return step.map((entry) => ({
    ...entry,
    pieces: hidden.has(entry) ? [] : entry.pieces.filter(({ kind, id }) => kind !== "call" || !calls.has(id)),
  }));
}

/** The same entries, less the pieces that may hold a forgotten fact. */
export async function* withoutForgotten(
  entries: AsyncIterable<ReadEntry>,
  forgotten: Forgotten,
): AsyncGenerator<ReadEntry> {
  let step: ReadEntry[] = [];
  for await (const entry of entries) {
    if (entry.role === "user" || (entry.role === "model" && step.at(-1)?.role === "tool")) {
      yield* censored(step, forgotten);
      step = [];
    }
    step.push(entry);
  }
  yield* censored(step, forgotten);
}
