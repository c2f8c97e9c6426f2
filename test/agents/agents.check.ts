// One real client under `holdall run`. check.mjs starts this in a network namespace that has only loopback.
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { MAIN } from "../cli.ts";
import { prose } from "../histories.ts";
import { CLIENTS } from "./clients.ts";
import { agentsProvider } from "./provider.ts";

const { HOLDALL_TEST_AGENT: program, HOLDALL_TEST_AGENTS: folder, PATH } = process.env;
/** Enough, and long enough, for a cut to pay for itself twice. */
const NOTES = 120;
const LINES = 25;
/** It is as plain as the lines around it, so no digest has a reason to keep it. */
const FACT = "the vault opens when the heron walks past the lantern";
const noteOf = (n, length) =>
  Array.from({ length }, (_, line) => (n === 1 && line === length >> 1 ? FACT : prose(100 * n + line, 20))).join("\n");

function writeFiles(root, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
}

function holdall(args, options) {
  return new Promise((resolve) => {
    const done = (error, stdout, stderr) =>
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr });
    execFile(process.execPath, [MAIN, ...args], { ...options, timeout: 120_000 }, done).stdin.end();
  });
}

test.each(Object.entries(CLIENTS[basename(program)]))(`${basename(program)} %s`, async (title, client) => {
  if (Object.keys(networkInterfaces()).join() !== "lo") throw new Error("Run this with npm run check:agents.");
  const { lines = LINES } = client;
  // What a run leaves stays here until the next, so that the requests can be read.
  const root = join(folder, "runs", `${basename(program)}-${title.replace(/\W+/g, "-")}`);
  const [home, cwd] = [join(root, "home"), join(root, "home", "project")];
  rmSync(root, { recursive: true, force: true });
  writeFiles(
    cwd,
    Object.fromEntries(Array.from({ length: NOTES }, (_, n) => [`note-${n + 1}.txt`, noteOf(n + 1, lines)])),
  );

  // Like a model, the script knows the recall tool's name and the ref only from the request that it is sent.
  const toolIn = (text) => /(\S+) finds the rest/.exec(text)?.[1] ?? "no.holdall_recall";
  const moves = [
    ...Array.from({ length: NOTES }, (_, n) => (body) => client.read(join(cwd, `note-${n + 1}.txt`), body)),
    (body, text) => client.recall(toolIn(text), { query: "vault heron" }, body),
    (body, text) => client.recall(toolIn(text), { ref: text.match(/(?<=id\\*":\\*")e\d+-[a-z]{3}/)?.[0] }, body),
  ];
  const provider = await agentsProvider(
    client.format,
    (body, text) => moves.shift()?.(body, text) ?? { text: "Done." },
  );
  const { env, files } = client.setUp(provider.origin);
  writeFiles(home, files);
  async function run(args, flags = []) {
    const result = await holdall(["run", ...flags, "--", program, ...args], {
      cwd,
      env: { PATH, HOME: home, ...env },
    });
    writeFiles(root, Object.fromEntries(provider.requests.map(({ text }, n) => [`request-${n + 1}.json`, text])));
    console.log(result.stderr.slice(result.status === 0 ? result.stderr.lastIndexOf("holdall: ") : 0));
    expect(provider.requests.flatMap(({ fault }) => fault ?? [])).toEqual([]);
    expect(result.status).toBe(0);
    return result;
  }

  const { stdout, stderr } = await run(client.args, ["--record", join(root, "recorded")]);
  expect(stdout).toContain("Done.");
  const [, calls, cuts] = /holdall: (\d+) calls, (\d+) cuts, 2 recalls\./.exec(stderr) ?? [];
  expect([Number(calls), Number(cuts) >= 2]).toEqual([NOTES + 3, true]);
  const newest = ({ body }) => JSON.stringify((body.messages ?? body.input ?? body.contents).slice(-2));
  const [beforeRecall, afterSearch, afterRef] = provider.requests.slice(NOTES);
  expect(beforeRecall.text).not.toContain(FACT);
  expect([newest(afterSearch), newest(afterRef)]).toEqual([
    expect.stringContaining(FACT),
    expect.stringContaining(FACT),
  ]);
  for (const { headers } of provider.requests) expect(JSON.stringify(headers)).toContain("test-key");
  for (const { url } of provider.requests) expect(url).not.toContain("leftover");
  for (const [path, text] of Object.entries(files)) expect(readFileSync(join(home, path), "utf8")).toBe(text);

  for (const saved of [join(root, "recorded"), join(home, client.logs)]) {
    const replayed = await holdall(["replay", saved, "--budget", "1000000", "--json"], { cwd });
    expect(JSON.parse(replayed.stdout || "{}").conversations, replayed.stderr).toMatchObject([{ calls: NOTES + 3 }]);
  }

  // The summary that the client keeps must be written from the history, and not from Holdall's digest of it.
  writeFiles(cwd, client.compactFiles ?? {});
  await run(client.compactArgs);
  const compaction = provider.requests[NOTES + 3];
  expect([compaction.text.includes("<holdall-digest>"), compaction.text.includes(prose(200, 20))]).toEqual([
    false,
    true,
  ]);
});
