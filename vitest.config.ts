import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";
import { directImports } from "./test/direct-imports.ts";

const SLOW = /(docs|install|guarantees|durability|replicas|isolation|python|cache-hits|surface)\.test\.ts$/;
const isSlow = ({ moduleId }) => Number(SLOW.test(moduleId));

/** Vitest starts with the largest files. These are short and slow, and would leave one core working alone in the end. */
class SlowFirst extends BaseSequencer {
  override async sort(files) {
    return (await super.sort(files)).toSorted((a, b) => isSlow(b) - isSlow(a));
  }
}

export default defineConfig({
  // By default only .ts and .mts files lose their types.
  oxc: { include: /\.[cm]?ts$/ },
  plugins: [directImports],
  test: {
    include: ["src/**/*.test.ts", "test/**/*.test.ts"],
    // Many suites wait on a lock, a deadline or a child, so one more worker than cores keeps the cores busy.
    maxWorkers: availableParallelism() + 1,
    // Most of what a packed call allocates dies young, and no core is spare for the collector's helper threads.
    execArgv: ["--min-semi-space-size=32", "--max-semi-space-size=32", "--single-threaded-gc"],
    // Loading the tokenizer and the clients anew for each file took a seventh of the run. No test replaces a module.
    isolate: false,
    setupFiles: "test/setup.ts",
    restoreMocks: true,
    unstubEnvs: true,
    sequence: { sequencer: SlowFirst },
    testTimeout: 120_000,
    hookTimeout: 120_000,
    globalSetup: ["test/machine.ts", "test/needs.ts"],
  },
});
