// Some suites need what a fresh clone lacks. They are skipped by name, except in CI, where they must run.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const modelCache = join(process.env.HF_HOME || join(homedir(), ".cache"), "holdall", "Xenova", "all-MiniLM-L6-v2");

export const NEEDS = {
  model: {
    isThere: Boolean(process.env.HOLDALL_TEST_MODEL) || existsSync(join(modelCache, "onnx")),
    skipped: "the suites with a real embedding model. Set HOLDALL_TEST_MODEL=1 to download it (23 MB).",
  },
};

/** Use as `test.runIf(has("model"))`. */
export const has = (need) => NEEDS[need].isThere;

/** Vitest runs this once, and its result after all suites. */
export function setup() {
  const missing = Object.values(NEEDS).filter(({ isThere }) => !isThere);
  const lines = missing.map(({ skipped }) => `Skipped ${skipped}`).join("\n");
  if (lines && process.env.HOLDALL_TEST_ALL) throw new Error(`No suite may be skipped here.\n${lines}`);
  return () => lines && console.warn(lines);
}
