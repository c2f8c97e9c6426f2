import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../../test/cli.ts";
import { toolLoop } from "../../../../test/histories.ts";
import { runCommand } from "../../../../test/run-command.ts";
import { pack } from "../../../core/index.ts";
import { footnotes } from "./footnotes.ts";

test("replay says when its figures need cache markers that a conversation lacks", async () => {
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

  const replay = async (flag) => (await runCommand(["replay", folder, flag])).stdout;
  const { conversations, results } = JSON.parse(await replay("--json"));
  expect(conversations.map(({ format, lacksCacheMarkers }) => [format, lacksCacheMarkers])).toEqual([
    ["anthropic", false],
    ["bedrock-converse", true],
    ["anthropic", false],
    ["ollama", false],
    ["anthropic", true],
  ]);
  expect(footnotes(conversations, results, 0).join("\n")).toMatch(/need cache markers.*2 conversations.*--cache/);
  expect(await replay("--cache")).toMatch(/^(?!.*markers).*Holdall/s);
});
