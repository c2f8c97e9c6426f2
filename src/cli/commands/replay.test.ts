import { copyFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { holdall, scratchFolder } from "../../../test/cli.ts";
import { testEngine } from "../../../test/engines.ts";
import { chat, toolLoop } from "../../../test/histories.ts";

const EXAMPLE = "examples/refunds.json";
const json = (args, input) => JSON.parse(holdall(["replay", ...args, "--json"], input).stdout);

test("the table and the JSON give the same figures for each policy and budget", () => {
  const { results, conversations } = json([EXAMPLE, "--budget", "8k,4k"]);
  expect(conversations).toMatchObject([{ name: EXAMPLE, model: "gpt-5", entries: 114, calls: 57, estimated: false }]);
  expect(results.map(({ policy, budget }) => `${policy} ${budget}`)).toEqual(
    [4000, 8000].flatMap((budget) =>
      ["everything", "sliding-window", "selective", "holdall"].map((p) => `${p} ${budget}`),
    ),
  );
  const { stdout } = holdall(["replay", "--budget", "4,000", "8000", EXAMPLE]);
  const rows = stdout.split("\n").slice(3, 11);
  for (const [i, row] of rows.entries()) {
    const { budget, peakTokens, totalTokens, overflows, cacheHitShare, cost, cuts, servedShare } = results[i];
    const figures = [budget, peakTokens, totalTokens, overflows, cacheHitShare * 100, cost, cuts, servedShare * 100];
    const cells = row.split(/ {2,}/).slice(1);
    expect(cells.map((cell) => Number(cell.replace(/[,$%]/g, "")))).toEqual(
      figures.map((figure, column) => expect.closeTo(figure, column === 5 ? 4 : 0.69)),
    );
  }
});

test("with no budget it tries two that cut, and with no known model it has no cost", () => {
  const { results } = json([], JSON.stringify({ ...toolLoop("gemini", 30) }));
  const packed = results.filter(({ policy }) => policy === "holdall");
  expect(packed.map(({ cuts, overflows, cost }) => [cuts > 0, overflows, cost])).toEqual([
    [true, 0, null],
    [true, 0, null],
  ]);
});

test("a folder is added up, and what is no conversation is named and skipped", () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, "march"));
  copyFileSync(EXAMPLE, join(folder, "march", "A.JSON"));
  const lines = [chat("anthropic", 40), { model: "gpt-4o", messages: [{ role: "user", content: 7 }] }];
  writeFileSync(join(folder, "b\u001b[2J.jsonl"), lines.map((line) => JSON.stringify(line)).join("\r\n"));
  writeFileSync(join(folder, "package.json"), '{"name":"x"}');
  const { status, stdout, stderr } = holdall(["replay", folder, "--budget", "2k", "--json"]);
  const { results, conversations, skipped } = JSON.parse(stdout);
  expect([status, conversations.map(({ format }) => format)]).toEqual([0, ["anthropic", "openai-chat"]]);
  expect(results[3].totalTokens).toBe(
    conversations[0].results[3].totalTokens + conversations[1].results[3].totalTokens,
  );
  expect(skipped).toEqual([expect.stringContaining(".jsonl, line 2"), expect.stringContaining("package.json")]);
  expect(stderr).toContain(String.raw`b\u001b[2J.jsonl, line 2`);
  expect(stdout + stderr).not.toContain("\u001b");
});

test("a stored session is replayed with its pins, and priced for --model", async () => {
  const store = join(scratchFolder(), "store.db");
  const session = (await testEngine({ store })).session({ user: "u", id: "s", format: "anthropic" });
  const { messages } = toolLoop("anthropic", 20);
  await session.append(messages);
  await session.pin("word ".repeat(100));
  const flags = ["--budget", "3k", "--model", "claude-sonnet-4-5"];
  const [stored] = json(["--session", "s", "--user", "u", "--store", store, ...flags]).results;
  const [plain] = json(flags, JSON.stringify(messages)).results;
  expect(stored.peakTokens - plain.peakTokens).toBeGreaterThan(100);
  expect(stored.cost).toBeGreaterThan(plain.cost);
});

test("the page is private, and --html never takes the input for it", () => {
  const folder = scratchFolder();
  const [input, page] = [join(folder, "run.json"), join(folder, "run.html")];
  copyFileSync(EXAMPLE, input);
  expect(holdall(["replay", "--html", input]).stderr).toMatch(/would write over .*\(INVALID_OPTIONS\)/);
  expect(readFileSync(input, "utf8")).toBe(readFileSync(EXAMPLE, "utf8"));
  expect(holdall(["replay", input, "--html", page]).status).toBe(0);
  expect(statSync(page).mode & 0o077).toBe(0);
});

test.each([
  [[EXAMPLE, "--budget", "8,000,16,000"], /--budget has "8,000,16,000".*INVALID_OPTIONS/],
  [["--budget", "8k", "missing.json"], /nor a file.*INVALID_OPTIONS/],
  [[EXAMPLE, "--session", "s"], /not both.*INVALID_OPTIONS/],
  [["src/text"], /no .json or .jsonl file.*NOT_FOUND/],
  [["examples/intents.json"], /intents.json.*INVALID_REQUEST/],
  [[EXAMPLE, "--html", "no/such/folder.html"], /Cannot write no.such.folder.html: no such file/],
  [["-", "--format", "openai-chat"], /standard input: There is no user message.*INVALID_REQUEST/],
])("replay %j says what is wrong", (args, message) => {
  const { status, stderr } = holdall(["replay", ...args], '[{"role":"system","content":"Be brief."}]');
  expect([status, stderr]).toEqual([1, expect.stringMatching(message)]);
});
