import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { holdall, scratchFolder } from "../../../../test/cli.ts";
import { toolLoop } from "../../../../test/histories.ts";
import { pack } from "../../../core/index.ts";
import { footnotes } from "./footnotes.ts";

test("replay says when its figures need cache markers that a conversation lacks", () => {
  const folder = scratchFolder();
  const log = [{ type: "user", uuid: "a", message: { role: "user", content: "Hello." } }];
  const files = {
    "agent-log": log,
    converse: toolLoop("bedrock-converse", 2),
    marked: pack(toolLoop("anthropic", 3, 9), { format: "anthropic", cache: true }).request,
    ollama: toolLoop("ollama", 2),
    unmarked: toolLoop("anthropic", 2),
  };
  for (const [name, saved] of Object.entries(files)) writeFileSync(join(folder, `${name}.json`), JSON.stringify(saved));

  const { conversations, results } = JSON.parse(holdall(["replay", folder, "--json"]).stdout);
  expect(conversations.map(({ format, lacksCacheMarkers }) => [format, lacksCacheMarkers])).toEqual([
    ["anthropic", false],
    ["bedrock-converse", true],
    ["anthropic", false],
    ["ollama", false],
    ["anthropic", true],
  ]);
  expect(footnotes(conversations, results, 0).join("\n")).toMatch(/need cache markers.*2 conversations.*--cache/);
  expect(holdall(["replay", folder, "--cache"]).stdout).toMatch(/^(?!.*markers).*Holdall/s);
});
