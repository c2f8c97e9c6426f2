import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { afterEach, describe, expect, test, vi } from "vitest";
import { listen } from "../../../../test/chat-server.ts";
import { MAIN, scratchFolder } from "../../../../test/cli.ts";
import { DIALECTS } from "../../../../test/dialects.ts";
import { prefixSignature } from "../../../../test/provider-rules.ts";
import { runCommand } from "../../../../test/run-command.ts";
import { strictProvider } from "../../../../test/strict-provider.ts";
import { FORMATS, wireOf } from "../../../core/formats/index.ts";
import { pack } from "../../../core/index.ts";

const KEY = "sk-test-0123456789";
const BUDGET = 1500;

/** The user names a build once, at the start. Every step thinks, and is signed as a provider would sign it. */
function conversation(format = "openai-chat", steps = 16) {
  const { user, step, request } = DIALECTS[format];
  const entries = user("Retry the build BLD-7731 when you have read everything.");
  for (let n = 0; n < steps; n++) {
    const signature = format === "anthropic" ? prefixSignature(request("Be careful.", entries)) : `sig${n}`;
    const call = { id: `c${n}`, name: "read", args: { path: `f${n}.ts` }, result: `${n} ${"plain words ".repeat(90)}` };
    entries.push(...step({ thinking: "Next.", signature, calls: [call] }));
  }
  return request("Be careful.", entries);
}

/** A model that acts on the build if it can see its id, and otherwise looks for it. */
const decide = (_, body) =>
  JSON.stringify(body).includes("BLD-7731")
    ? { name: "retry", args: { build: "BLD-7731" } }
    : { name: "list_builds", args: {} };

async function setUp(request = conversation(), options = {}) {
  const provider = await strictProvider({ window: 100_000, decide, ...options });
  const folder = scratchFolder();
  const [file, answers, page] = ["run.json", "answers.jsonl", "replay.html"].map((name) => join(folder, name));
  writeFileSync(file, JSON.stringify(request));
  const flags = [file, "--budget", `${BUDGET}`, "--ask", "--answers", answers, "--upstream", provider.origin];
  const ask = (more, input) => runCommand(["replay", ...flags, ...more], input);
  return { provider, answers, page, flags, ask };
}

/** Stands before the provider. Where `intercept` returns nothing for the nth request, the provider answers it. */
function before(provider, intercept) {
  let count = 0;
  return listen(async (request, response) => {
    const body = await buffer(request);
    if (intercept(++count, response)) return;
    const reply = await fetch(provider.origin + request.url, { method: "POST", body });
    response.writeHead(reply.status).end(await reply.text());
  });
}

afterEach(() => vi.unstubAllEnvs());

const WEB_SEARCH = {
  "openai-chat": (body) => Object.assign(body, { web_search_options: {} }),
  "openai-responses": ({ tools }) => tools.push({ type: "web_search" }),
  anthropic: ({ tools }) => tools.push({ type: "web_search_20250305", name: "web_search" }),
  gemini: ({ tools }) => Object.assign(tools[0], { googleSearch: {} }),
  "bedrock-converse": ({ toolConfig }) => toolConfig.tools.push({ systemTool: { name: "web_search" } }),
  ollama: () => {},
};

describe.each(FORMATS.filter((format) => wireOf(format).endpoint))("in %s", (format) => {
  const { field, view } = DIALECTS[format];
  const flags = ["--format", format, "--model", "my-model", "--yes", "--json"];

  test("each call is sent whole twice, under the sliding window and packed, and the provider takes all four", async () => {
    vi.stubEnv("HOLDALL_API_KEY", KEY);
    const request = conversation(format);
    WEB_SEARCH[format](request);
    if (!["gemini", "bedrock-converse"].includes(format)) request.stream = true;
    const { provider, ask } = await setUp(request);
    const { status, stdout, stderr } = await ask([...flags, "--calls", "3"]);
    expect([status, provider.refusals().length], stderr).toEqual([0, 0]);
    expect(JSON.parse(stdout).asked).toMatchObject({
      budget: BUDGET,
      calls: 3,
      results: [
        { policy: "send-everything", same: 3, lookUps: 0, different: 0, interval: [expect.closeTo(0.4385, 4), 1] },
        { policy: "sliding-window", same: 0, lookUps: 3, different: 0 },
        { policy: "holdall", same: 3, lookUps: 0, different: 0 },
      ],
    });

    expect(provider.requests.map((sent) => sent.format)).toEqual(Array(12).fill(format));
    for (const { headers, body, bytes, url } of provider.requests) {
      expect(Object.values(headers).filter((value) => value.endsWith(KEY))).toHaveLength(1);
      expect(body.stream).toBeFalsy();
      expect(`${url} ${bytes}`).toContain("my-model");
      expect(String(bytes)).toContain("Reads a file.");
      expect(String(bytes)).not.toMatch(/web_search|googleSearch/);
    }
    const seen = (body) =>
      body[field].map(view).flatMap(({ texts, results }) => [...texts, ...results.map((it) => it.text)]);
    const [whole, again, sliding, packed] = provider.requests;
    expect(again.body).toEqual(whole.body);
    const history = {
      ...request,
      [field]: request[field].slice(
        0,
        request[field].findIndex((entry) => view(entry).results[0]?.text === seen(whole.body).at(-1)) + 1,
      ),
    };
    expect(seen(whole.body)).toEqual(seen(history));
    expect(seen(packed.body)).toEqual(seen(pack(history, { format, model: "my-model", budget: BUDGET }).request));
    const newest = seen(sliding.body).slice(seen(sliding.body).indexOf("[Earlier messages were left out.]") + 1);
    expect(newest.length).toBeGreaterThan(0);
    expect(newest).toEqual(seen(history).slice(-newest.length));
    expect([whole.tokens > sliding.tokens, sliding.tokens <= BUDGET]).toEqual([true, true]);
  });

  test("it warns when the server has silently cut the whole history", async () => {
    const { ask } = await setUp(conversation(format), { decide: () => ({ text: "Done.", tokens: 900 }) });
    expect((await ask([...flags, "--calls", "1"])).stdout).toContain("Do not trust these figures: on 1 call");
  });

  test("a log without definitions is offered the tools that it calls", async () => {
    const { provider, ask } = await setUp(conversation(format)[field]);
    const { status, stderr } = await ask([...flags, "--calls", "1", "--budget", "1400"]);
    expect([status, stderr]).toEqual([0, expect.stringContaining("Tools are not defined in 1 conversation")]);
    const { body } = provider.requests[0];
    expect(wireOf(format).open(body).preamble.tools).toMatchObject([
      { name: "read", schema: { properties: { path: { type: "string" } } } },
    ]);
    if (format === "anthropic") expect(body.max_tokens).toBeGreaterThan(0);
  });
});

test("Ollama is given a window for the whole history, though the saved one is smaller", async () => {
  const request = { ...conversation("ollama"), options: { num_ctx: 1600, temperature: 0 } };
  const { provider, ask } = await setUp(request);
  const { stdout } = await ask(["--format", "ollama", "--calls", "3", "--yes"]);
  expect(stdout).toMatch(/^Holdall +3 of 3 /m);
  for (let n = 0; n < 12; n += 4) {
    const [whole, ...others] = provider.requests.slice(n, n + 4);
    expect(whole.tokens).toBeGreaterThan(BUDGET - 200);
    expect(String(whole.bytes)).not.toContain("holdall-");
    expect(whole.body.options.num_ctx).toBeGreaterThan(whole.tokens + 500);
    for (const { body } of others)
      expect(body).toMatchObject({ truncate: false, options: { temperature: 0, num_ctx: whole.body.options.num_ctx } });
  }
});

test("a request that was saved on its way to Vertex goes to the Messages API, and not to a cloud's own route", async () => {
  const { provider, ask } = await setUp({ ...conversation("anthropic"), anthropic_version: "vertex-2023-10-16" });
  const route = `${provider.origin}/v1/projects/p/locations/l/publishers/anthropic/models/m:rawPredict`;
  const refused = await ask(["--upstream", route, "--yes"]);
  expect([refused.stderr, provider.requests]).toEqual([
    expect.stringMatching(/takes \/v1\/messages.*INVALID_OPTIONS/),
    [],
  ]);
  expect((await ask(["--calls", "1", "--yes"])).status).toBe(0);
  expect(provider.requests.map(({ body }) => body.anthropic_version)).toEqual(Array(4).fill(undefined));
});

test("it says where the text goes, how many requests and what they cost, and sends nothing without a yes", async () => {
  vi.stubEnv("HOLDALL_API_KEY", "");
  vi.stubEnv("OPENAI_API_KEY", KEY);
  const { provider, answers, page, ask } = await setUp();
  for (const input of ["", "\n", "no\n", "yesterday\n"]) {
    const { status, stderr } = await ask(["--calls", "2", "--html", page], input);
    expect([status, provider.requests, existsSync(answers), existsSync(page)]).toEqual([1, [], false, true]);
    expect(stderr).toContain(`${provider.origin}/v1/chat/completions, model gpt-4o`);
    expect(stderr).toMatch(/in 8 requests.*Cost:.*Send them\? \[y\/N\].*Nothing was sent/s);
  }

  const { stdout, stderr } = await ask(["--calls", "2"], "Y\r\n");
  const [tokens, cost] = /([\d,]+) input tokens; about \$([\d.]+)/
    .exec(stderr)
    .slice(1)
    .map((it) => Number(it.replace(",", "")));
  expect(tokens / provider.requests.reduce((sum, sent) => sum + sent.tokens, 0)).toBeCloseTo(1, 0);
  expect(cost).toBeCloseTo((tokens * 2.5 + 8 * 500 * 10) / 1e6, 3);
  expect(stderr).toContain("asking the model: 0 of 8");
  expect(stdout).toMatch(/^sliding window +0 of 2 +0\.0% +0% to 66% +2 +0$/m);
  expect(stdout).toContain("too small to tell Holdall from the sliding window");
  // OpenAI's key is for OpenAI alone.
  expect(provider.requests.map(({ headers }) => headers.authorization)).toEqual(Array(8).fill(undefined));
});

test("answers are kept, so a larger sample pays only for what is new", async () => {
  const { provider, answers, ask } = await setUp();
  await ask(["--calls", "2", "--yes"]);
  appendFileSync(answers, '{"answerTo":"half a li');
  const { stdout, stderr } = await ask(["--calls", "7", "--yes"]);
  expect(stderr).toMatch(/already holds 8 answers.*in 20 requests/s);
  expect(stdout).toContain(
    "Holdall agrees more often than the sliding window. Holdall agreed on 7 calls where the other did not",
  );
  expect(await ask(["--calls", "7"])).toMatchObject({ status: 0, stdout });
  expect([provider.requests.length, statSync(answers).mode & 0o077]).toEqual([28, 0]);
});

test("an interrupted run shows and keeps what it has, and the next goes on from there", async () => {
  const { provider, flags, page, ask } = await setUp();
  let child;
  const upstream = await before(provider, (n) => n === 7 && child.kill("SIGINT"));
  const more = ["--upstream", upstream, "--calls", "3", "--yes", "--html", page];
  child = spawn(process.execPath, [MAIN, "replay", ...flags, ...more]);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  expect([status, stderr]).toEqual([130, expect.stringMatching(/Kept 6 answers.*asks only for the rest/)]);
  expect(stdout).toMatch(/^Holdall +1 of 1 .*Left out: 2 calls without all four answers/ms);
  expect(readFileSync(page, "utf8")).toContain("list_builds");
  expect((await ask(more)).stdout).toMatch(/^Holdall +3 of 3 /m);
  expect(provider.requests).toHaveLength(12);
});

test("it waits as long as Retry-After says, and stops if that is very long", async () => {
  const { provider, ask } = await setUp();
  const arrivals = [];
  const waits = { 2: "0.3", 3: new Date(0).toUTCString(), 7: "3600" };
  const upstream = await before(provider, (n, response) => {
    arrivals[n] = performance.now();
    return waits[n] && response.writeHead(n === 3 ? 503 : 429, { "retry-after": waits[n] }).end("Busy");
  });
  const { status, stdout, stderr } = await ask(["--upstream", upstream, "--calls", "2", "--yes"]);
  expect(arrivals[3] - arrivals[2]).toBeGreaterThan(295);
  expect(stderr).toMatch(/503: Busy\. Trying again in 0 s.*Kept 4 answers.*wait of 60 minutes\. \(MODEL_FAILED\)/s);
  expect([status, stdout]).toEqual([1, expect.stringMatching(/^Holdall +1 of 1 /m)]);
});

test("a key is written nowhere, though the server repeats it", async () => {
  vi.stubEnv("HOLDALL_API_KEY", ` ${KEY}\n`);
  const { provider, answers, page, ask } = await setUp(conversation(), {
    decide: () => ({ text: `Yours is ${KEY}.` }),
  });
  const refusal = JSON.stringify({ error: { message: `Wrong key: ${KEY}` } });
  const upstream = await before(provider, (n, response) => n > 4 && response.writeHead(401).end(refusal));
  const { stdout, stderr } = await ask(["--upstream", upstream, "--yes", "--html", page]);
  expect(stderr).toContain("401: Wrong key: [key]. Check HOLDALL_API_KEY. (MODEL_FAILED)");
  expect(stdout).toContain("On 1 call the model replied in words");
  expect(stdout + stderr + readFileSync(answers) + readFileSync(page)).not.toContain(KEY);
});

test("a call that fails is left out, three in a row end the run, and no redirect is followed", async () => {
  const { provider, ask } = await setUp();
  const replies = { 1: [400, "Too long"], 6: [200, "<html>"], 7: [200, '{"choices":[]}'], 8: [307, ""] };
  const location = `${provider.origin}/v1/chat/completions`;
  const upstream = await before(
    provider,
    (n, response) => replies[n] && response.writeHead(replies[n][0], { location }).end(replies[n][1]),
  );
  const { status, stdout, stderr } = await ask(["--upstream", upstream, "--calls", "6", "--yes"]);
  expect(stderr).toMatch(
    /left out.*400: Too long.*no JSON object.*neither text nor a call.*3 calls in a row failed.*307/s,
  );
  expect([status, provider.requests.length, stdout]).toEqual([1, 4, expect.stringContaining("Left out: 5 calls")]);
});

test.each([
  [conversation("openai-chat", 2), [], /No call comes after a cut.*NOT_FOUND/],
  [conversation().messages, [], /names no model. Choose one with --model.*INVALID_OPTIONS/],
  [conversation("ai-sdk"), ["--format", "ai-sdk"], /No provider takes its format.*INVALID_REQUEST/],
  [{ ...conversation("openai-responses"), conversation: "conv_1" }, [], /on the server, in conversation/],
  [{ ...conversation("openai-responses"), prompt: { id: "pmpt_1" } }, [], /Cannot ask about .*prompt/],
  [
    conversation("openai-chat", 60),
    ["--model", "gpt-4", "--budget", "9k"],
    /Left out: \d+ calls whose whole history is too long/,
  ],
  [conversation(), ["--upstream", `http://me:${KEY}@127.0.0.1`], /^holdall: --upstream must be a URL .* no key/],
  [conversation(), ["--answers", "package.json"], /package.json exists and is not a file of answers.*CONFLICT/],
  [conversation(), ["--answers", "no/such/folder.jsonl", "--yes"], /Cannot write no.such.folder.jsonl/],
])("what cannot be asked is named, and nothing is sent: %#", async (request, flags, message) => {
  const { provider, ask } = await setUp(request);
  expect(await ask(flags)).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
  expect(provider.requests).toEqual([]);
});
