import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/agents/*.check.ts"], testTimeout: 300_000, reporters: "verbose" },
});
