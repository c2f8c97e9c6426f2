import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";

const run = (name) => execFileSync(process.execPath, [`examples/${name}.mjs`], { encoding: "utf8" });

test("resume: truncation loses the key, compaction keeps it, and a new process resumes", () => {
  expect(run("resume")).toMatch(
    /Naive truncation .* LOST\nCompacted +(\d+) tokens, deploy key present\nIn a new process +\1 tokens, deploy key present/,
  );
});
