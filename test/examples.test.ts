import { execFile, execFileSync } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { readsInSteps, strictProvider } from "./strict-provider.ts";

const run = (name) => execFileSync(process.execPath, [`examples/${name}.mjs`], { encoding: "utf8" });

test("resume: truncation loses the key, compaction keeps it, and a new process resumes", () => {
  expect(run("resume")).toMatch(
    /Naive truncation .* LOST\nCompacted +(\d+) tokens, deploy key present\nIn a new process +\1 tokens, deploy key present/,
  );
});

test("fetch: a tool loop outgrows the provider's window and still finishes", async () => {
  const { origin } = await strictProvider({ window: 2500, decide: readsInSteps(8) });
  const env = { ...process.env, OPENAI_BASE_URL: `${origin}/v1`, OPENAI_API_KEY: "sk-test" };
  expect((await promisify(execFile)(process.execPath, ["examples/fetch.mjs"], { env })).stdout).toMatch(
    /, cut\n.*Done\.\n$/s,
  );
});
