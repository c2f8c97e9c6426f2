import { expect, test } from "vitest";
import { toolLoop } from "../../../test/histories.ts";
import { violations } from "../../../test/provider-rules.ts";
import { pack } from "../index.ts";

test("system messages that a cut makes neighbours are joined with their settings, and Claude Code's nudges leave", () => {
  const input = toolLoop("anthropic", 40);
  input.messages.splice(21, 0, { role: "system", content: "The user hasn't heard from you lately." });
  input.messages.splice(11, 0, { role: "system", content: "Use tabs." });
  input.messages.splice(1, 0, { role: "system", content: "The shell is bash.", output_config: { effort: "low" } });
  const { request } = pack(input, { format: "anthropic", budget: 3000 });
  expect(violations("anthropic", request)).toEqual([]);
  expect(request.messages.filter(({ role }) => role === "system")).toMatchObject([
    { content: [{ text: "The shell is bash." }, { text: "Use tabs." }], output_config: { effort: "low" } },
  ]);
});
