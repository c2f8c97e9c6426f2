import { spawnSync } from "node:child_process";
import * as ai6 from "ai";
import { MockLanguageModelV3 } from "ai/test";
import * as ai7 from "ai7";
import { MockLanguageModelV4 } from "ai7/test";
import { expect, test } from "vitest";
import { z } from "zod";
import { countTokens, pack } from "../src/core/index.ts";
import { prose, toolLoop } from "./histories.ts";
import { violations } from "./provider-rules.ts";

test("the official SDKs' request types need no cast", () => {
  const { stdout, status } = spawnSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "test/types"], {
    encoding: "utf8",
  });
  expect({ stdout, status }).toEqual({ stdout: "", status: 0 });
});

test.each([
  [6, ai6, MockLanguageModelV3],
  [7, ai7, MockLanguageModelV4],
])("AI SDK %d accepts packed messages, and its provider prompt counts and packs alike", async (_, ai, Model) => {
  const usage = { inputTokens: {}, outputTokens: {} };
  const model = new Model({ doGenerate: { content: [], finishReason: { unified: "stop" }, usage, warnings: [] } });
  const tools = { read: ai.tool({ inputSchema: z.object({ path: z.string().describe(prose(1, 100)) }) }) };
  const format = "ai-sdk";
  const { request, report } = pack(
    { ...toolLoop(format, 40), model, tools },
    { format, budget: 4000, pins: ["Use tabs."] },
  );
  await ai.generateText(request);

  const [params] = model.doGenerateCalls;
  expect(Math.abs(countTokens(params, { format }) - report.tokens.after)).toBeLessThan(20);
  const { prompt } = pack(params, { format, budget: report.tokens.after - 100 }).request;
  expect(prompt.length).toBeLessThan(params.prompt.length);
  expect(violations(format, { messages: prompt })).toEqual([]);
  expect(prompt.filter(({ content }) => typeof content === "string")).toEqual([params.prompt[0]]);
});
