import { expect, test } from "vitest";
import { toolLoop } from "../../../test/histories.ts";
import { pack } from "../index.ts";

const named = (name) => ({ type: "function", name, parameters: {} });
const namespace = (name, ...tools) => ({ type: "namespace", name, description: "", tools });
const exec = {
  type: "custom",
  name: "exec",
  description: "declare const tools: { mcp__h__holdall_recall(args: {}) };",
};

test.each([
  ["holdall_recall", [named("mcp__h__holdall_recall"), named("holdall_recall")], []],
  ["mcp_my-server_holdall_recall", [named("mcp_my-server_holdall_recall")], []],
  ["mcp__h.holdall_recall", [namespace("other", named("a")), namespace("mcp__h", named("holdall_recall"))], []],
  ["mcp__h.holdall_recall", [], [namespace("other", named("a")), namespace("mcp__h", named("holdall_recall"))]],
  ["mcp__h__holdall_recall", [], [namespace("functions", exec)]],
  [undefined, [{ ...named("holdall_recall_all"), description: "Unlike holdall_recall, it reads everything." }], []],
])("stubs and the digest call the tool %s: %#", (name, tools, declared) => {
  const { input, ...body } = toolLoop("openai-responses", 4, 1500);
  const request = {
    ...body,
    tools,
    input: [{ type: "additional_tools", role: "developer", tools: declared }, ...input],
  };
  const options = { format: "openai-responses", budget: 1500 };
  const packed = pack(request, options).request;
  const sent = JSON.stringify(packed.input.slice(1));
  expect([
    /left out, ref e\d+-\w+(?: for ([^,\]]+))?/.exec(sent).at(1),
    /(\S+) finds the rest/.exec(sent)?.[1],
  ]).toEqual([name, name]);
  expect(pack(packed, options).report.warnings.map(({ code }) => code)).toContain("ALREADY_PACKED");
});
