import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

const isSlow = ({ moduleId }) => Number(/(install|durability|surface)\.test\.ts$/.test(moduleId));

/** Vitest starts with the largest files. These are short and slow, and would leave one core working alone in the end. */
class SlowFirst extends BaseSequencer {
  override async sort(files) {
    return (await super.sort(files)).toSorted((a, b) => isSlow(b) - isSlow(a));
  }
}

export default defineConfig({
  test: {
    include: ["src/**/*.test.ts", "test/**/*.test.ts"],
    maxWorkers: "100%",
    // Loading the tokenizer and the clients anew for each file took a seventh of the run. No test replaces a module.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    sequence: { sequencer: SlowFirst },
    testTimeout: 120_000,
    hookTimeout: 120_000,
    globalSetup: "test/needs.ts",
  },
});
