import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";

export function milliseconds(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

export const ratio = (a, b) => Number((a / b).toPrecision(3));

export const percent = (part, whole) => Number(((100 * part) / whole).toFixed(1));

/** Megabytes in use after a full collection. Needs `node --expose-gc`. */
export function megabytesHeld() {
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / 2 ** 20;
}

export async function millisecondsAsync(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The time that the tokenizer takes over the text of these messages. */
export function tokenizerPass(messages) {
  const asText = { disallowedSpecial: new Set() };
  return milliseconds(() => textsOf(messages).map((text) => countTokens(text, asText)));
}

export const textsOf = (messages) => messages.map((entry) => entry.content ?? entry.tool_calls[0].function.arguments);

export async function medianTime(runs, work) {
  const times = [];
  for (let run = 0; run < runs; run++) times.push(await millisecondsAsync(() => work(run)));
  return median(times);
}

/** Runs `work` on the given store, or else on a temporary SQLite file. */
export async function withStore(given, work) {
  const folder = mkdtempSync(join(tmpdir(), "holdall-"));
  try {
    await work(given ?? join(folder, "store.db"));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
