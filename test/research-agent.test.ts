import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { scratchFolder } from "./cli.ts";
import { prose } from "./histories.ts";
import { strictProvider } from "./strict-provider.ts";

test("the recipe's researchers read more than the window holds, and their reports reach the lead whole", async () => {
  const folder = scratchFolder();
  for (let n = 0; n < 8; n++) writeFileSync(join(folder, `source-${n}.md`), prose(n, 500));
  const isLead = ({ tools }) => tools.some((tool) => tool.function.name === "research");
  const researcher = (report) => [
    ...Array.from({ length: 8 }, (_, n) => ({ name: "read", args: { path: `source-${n}.md` } })),
    { text: report },
  ];
  const research = (input) => ({ name: "research", args: { input } });
  const moves = [research("Why?"), ...researcher("Report one."), research("How?"), ...researcher("Report two.")];
  const provider = await strictProvider({ window: 6000, decide: (call) => moves[call - 1] ?? { text: "Done." } });

  const env = { ...process.env, OPENAI_BASE_URL: `${provider.origin}/v1`, OPENAI_API_KEY: "sk-test" };
  const { stdout } = await promisify(execFile)(process.execPath, ["examples/research-agent.mjs", folder, "Why?"], {
    env,
  });

  expect(stdout).toMatch(/^(researcher: cut from \d+ to \d+ tokens\n){2,}Done\.\n$/);
  expect(provider.refusals()).toEqual([]);
  for (const { body, bytes } of provider.requests)
    expect(String(bytes).includes("Name the source of every claim.")).toBe(!isLead(body));
  expect(String(provider.requests.at(-1).bytes)).toMatch(/Report one\..*Report two\./);
});
