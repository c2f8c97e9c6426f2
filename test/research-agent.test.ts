import { execFile, execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { envWith, scratchFolder } from "./cli.ts";
import { prose } from "./histories.ts";
import { strictProvider } from "./strict-provider.ts";

const research = (input) => ({ name: "research", args: { topic: input, input } });
const start = (folder, { origin }) => {
  const env = envWith({
    OPENAI_BASE_URL: `${origin}/v1`,
    OPENAI_API_KEY: "sk-test",
    HOLDALL_STORE: join(folder, "r.db"),
  });
  return promisify(execFile)(process.execPath, ["examples/research-agent.mjs", folder, "Why?"], { env });
};

test("the recipe's researchers read more than the window holds, and their reports reach the lead whole", async () => {
  const folder = scratchFolder();
  for (let n = 0; n < 8; n++) writeFileSync(join(folder, `source-${n}.md`), prose(n, 500));
  const isLead = ({ tools }) => tools.some((tool) => tool.function.name === "research");
  const researcher = (report) => [
    ...Array.from({ length: 8 }, (_, n) => ({ name: "read", args: { path: `source-${n}.md` } })),
    { text: report },
  ];

  const moves = [research("Why?"), ...researcher("Report one."), research("How?"), ...researcher("Report two.")];
  const provider = await strictProvider({ window: 6000, decide: (call) => moves[call - 1] ?? { text: "Done." } });

  const { stdout } = await start(folder, provider);
  expect(stdout).toMatch(/^(researcher: cut from \d+ to \d+ tokens\n){2,}Done\.\n$/);
  expect(provider.refusals()).toEqual([]);
  for (const { body, bytes } of provider.requests)
    expect(String(bytes).includes("Name the source of every claim.")).toBe(!isLead(body));
  expect(String(provider.requests.at(-1).bytes)).toMatch(/Report one\..*Report two\./);
});

test.skipIf(process.platform === "win32")(
  "killed inside a researcher's tool, the recipe goes on where each agent was",
  async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, "ledger.md"), "The ledger moved to Oslo in May.");
    // Reading a pipe blocks until it is written to, so the kill comes while the tool runs.
    const pipe = join(folder, "slow.md");
    execFileSync("mkfifo", [pipe]);
    const moves = [
      research("ledger"),
      { name: "read", args: { path: "ledger.md" } },
      { name: "holdall_remember", args: { text: "A ledger failover needs a sign-off.", scope: "research" } },
      { name: "read", args: { path: "slow.md" } },
      research("ledger"),
      { text: "It moved." },
      { name: "holdall_recall", args: { query: "Oslo" } },
      research("Is a ledger failover safe?"),
      { text: "With a sign-off." },
    ];
    const provider = await strictProvider({ decide: (call) => moves[call - 1] ?? { text: "Done." } });

    const first = start(folder, provider);
    const writing = await open(pipe, "w");
    first.child.kill("SIGKILL");
    await expect(first).rejects.toMatchObject({ signal: "SIGKILL" });
    await writing.close();
    rmSync(pipe);
    expect((await start(folder, provider)).stdout).toMatch(/Done\.\n$/);

    const sent = provider.requests.map(({ bytes }) => String(bytes));
    expect(provider.refusals()).toEqual([]);
    expect(sent[4]).toMatch(/Why\?.*"research".*outcome unknown/s);
    expect(sent[5]).toMatch(/moved to Oslo.*"name":"read","arguments":"[^}]*slow\.md.*outcome unknown/s);
    expect(sent[7]).toMatch(/sub-agent ledger: tool.*moved to Oslo/s);
    expect([sent[8].includes("needs a sign-off"), sent[8].includes("Oslo")]).toEqual([true, false]);
  },
);
