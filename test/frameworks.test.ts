import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { coded, testEngine, textsOf } from "./engines.ts";
import { FRAMEWORKS, fileAt, lastResultIn, OTHER_WIRES, sentIn } from "./frameworks.ts";
import { lengthOf } from "./length.ts";
import { QUICK_START } from "./machine.ts";
import { readsInSteps, strictProvider } from "./strict-provider.ts";

const [WINDOW, BUDGET] = [3000, 2500];
/** The frameworks' own work grows with the square of the steps, so only CI takes the long way. */
const [LONG_RUN, SHORT_RUN] = lengthOf({ full: [200, 50], quick: [40, 30] });
const RECALL = "holdall_recall";

const newSession = async () => (await testEngine()).session({ user: "ada", id: "chat" });
const refIn = (body) => /ref (e\d+-[a-z]{3}) for holdall_recall/.exec(JSON.stringify(body))[1];

async function longLoop({ adapter, run }, { steps, stream, session }) {
  const provider = await strictProvider({ window: WINDOW, decide: readsInSteps(steps) });
  const reports = [];
  const hook = adapter.holdall({
    budget: BUDGET,
    session,
    pins: ["Use tabs."],
    onReport: (each) => reports.push(each),
  });
  const { text, stored } = await run({ origin: provider.origin, hook, stream });

  expect(provider.refusals().map(({ refusal }) => refusal)).toEqual([]);
  expect([text, provider.requests.length, reports.length]).toEqual(["Done.", steps + 1, steps + 1]);
  expect(reports.some(({ cut }) => cut)).toBe(true);
  const entries = provider.requests.map(({ body }) =>
    (body.messages ?? body.input).map((each) => JSON.stringify(each)),
  );
  for (const [i, request] of provider.requests.entries()) {
    expect(request.bytes.toString()).toContain("Use tabs.");
    if (i === 0) continue;
    expect(lastResultIn(request)).toBe(fileAt(`step-${i}`));
    if (!reports[i].cut) expect(entries[i].slice(0, entries[i - 1].length)).toEqual(entries[i - 1]);
  }
  const history = JSON.stringify(stored);
  expect(history).not.toMatch(/holdall|Use tabs/);
  for (let step = 1; step <= steps; step++) expect(history).toContain(JSON.stringify(fileAt(`step-${step}`)));
  return { provider, reports };
}

describe.each(Object.entries(FRAMEWORKS))("%s", (name, framework) => {
  const { adapter, run } = framework;

  test(`runs ${LONG_RUN} steps, and its own history stays whole`, () => longLoop(framework, { steps: LONG_RUN }));

  test("tells onReport whose call it is, and what each entry takes", async () => {
    const { origin } = await strictProvider({ decide: readsInSteps(12) });
    const told = [];
    const onReport = (...given) => told.push(given);
    await run({ origin, hook: adapter.holdall({ budget: 800, session: await newSession(), onReport }) });
    const [{ entries, tokens }, source] = told.at(-1);
    const agent = name.startsWith("AI SDK") ? {} : { agent: "reader" };
    expect(source).toStrictEqual({ model: "gpt-5", session: "chat", ...agent });
    expect(entries.map((entry) => entry.tokens === 0)).toEqual(entries.map(({ fate }) => fate === "dropped"));
    expect(entries.some(({ fate }) => fate === "dropped")).toBe(true);
    expect(entries.reduce((sum, entry) => sum + entry.tokens, 0)).toBeLessThan(tokens.after);
  });

  test("overflows without Holdall", async () => {
    const { origin, refusals } = await strictProvider({ window: WINDOW, decide: readsInSteps(200) });
    await expect(run({ origin })).rejects.toThrow(/exceed/);
    expect(refusals()).toHaveLength(1);
  });

  test("streams with a session, which logs the history", async () => {
    const session = await newSession();
    await longLoop(framework, { steps: SHORT_RUN, stream: true, session });
    expect(JSON.stringify(await session.history())).toContain(JSON.stringify(fileAt("step-1")));
  });

  test.each(["no store", "a session"])("opens a ref and searches with %s", async (mode) => {
    const session = mode === "a session" ? await newSession() : undefined;
    const moves = [
      () => ({ name: "read", args: { path: "big-1" } }),
      (body) => ({ name: RECALL, args: { ref: refIn(body), offset: 5000 } }),
      () => ({ name: RECALL, args: { ref: "e2-zzz" } }),
      () => ({ name: RECALL, args: { query: "every file", ref: null } }),
      (body) => ({ name: RECALL, args: { ref: refIn(body), query: "big every file" } }),
      () => ({ text: "Done." }),
    ];
    const { origin, requests } = await strictProvider({
      window: 20_000,
      decide: (call, body) => moves[call - 1](body),
    });
    const hook = adapter.holdall({ session, budget: 20_000, maxResultTokens: 3000 });
    await run({ origin, hook, tools: adapter.holdallTools({ session }) });

    const [shortened, opened, missing, found, within] = requests.slice(1).map(lastResultIn);
    const [page] = JSON.parse(opened);
    expect(page.text).toBe(fileAt("big-1").slice(5000, page.next));
    expect(shortened).not.toContain(page.text);
    expect(missing).toMatch(/^Error: No entry/);
    expect(textsOf(JSON.parse(found))).toContain("Read every file.");
    expect(JSON.parse(within)[0]).toMatchObject({ id: page.id, source: "tool" });
    expect(JSON.parse(within)[0].text.length).toBeLessThan(1000);
    expect(sentIn(requests.at(-1)).flatMap(({ results }) => textsOf(results))[1]).toBe(opened);
  });

  test("a stub names no tool that the request lacks", async () => {
    const { origin, requests } = await strictProvider({ decide: readsInSteps(1) });
    await run({ origin, hook: adapter.holdall({ budget: BUDGET }), read: () => fileAt("big-1") });
    expect(lastResultIn(requests[1])).toMatch(/left out, ref e\d+-[a-z]{3}\]/);
  });

  test("one adapter serves conversations at once, and each recalls only its own", async () => {
    const [hook, tools, context] = [
      adapter.holdall({ budget: 20_000, maxResultTokens: 3000 }),
      adapter.holdallTools(),
      {},
    ];
    const decide = (call, body) =>
      [() => readsInSteps(1)(1), () => ({ name: RECALL, args: { ref: refIn(body), offset: 5000 } })][call - 1]?.() ?? {
        text: "Done.",
      };
    // The files differ only in the middle, so that both conversations have the same refs.
    const converse = async (secret) => {
      const { origin, requests } = await strictProvider({ window: 20_000, decide });
      const file = fileAt("big-1");
      await run({ origin, hook, tools, context, read: () => file.slice(0, 9000) + secret + file.slice(9000) });
      return { ref: refIn(requests[1].body), secrets: lastResultIn(requests[2]).match(/secret-\w/g) };
    };
    const [first, second] = await Promise.all([converse(" secret-a "), converse(" secret-b ")]);
    expect([first, second]).toEqual([
      { ref: second.ref, secrets: ["secret-a"] },
      { ref: first.ref, secrets: ["secret-b"] },
    ]);
  });

  test("the model remembers, searches and forgets", async () => {
    const memory = (await testEngine()).memory({ user: "ada" });
    const moves = [
      { name: "holdall_remember", args: { text: "Ada lives in Turin.", key: "city" } },
      { name: "holdall_remember", args: { text: "Ada keeps bees." } },
      { name: "holdall_search", args: { query: "Turin" } },
      { name: "holdall_forget", args: { key: "city" } },
      { text: "Done." },
    ];
    const { origin, requests } = await strictProvider({ decide: (call) => moves[call - 1] });
    await run({ origin, hook: adapter.holdall(), tools: adapter.holdallTools({ memory }) });
    expect(lastResultIn(requests[3])).toContain("Ada lives in Turin.");
    expect(textsOf(await memory.list())).toEqual(["Ada keeps bees."]);
  });

  test("counts the system prompt and tools, and takes the budget from the model", async () => {
    const { origin } = await strictProvider();
    const reports = [];
    const hook = adapter.holdall({ onReport: (report) => reports.push(report) });
    await run({ origin, hook });
    await run({ origin, hook, tools: adapter.holdallTools() });
    expect(reports[0].tokens.budget).toBe(272_000);
    expect(reports[0].layers.policy).toBeGreaterThan(20);
    expect(reports[1].layers.policy).toBeGreaterThan(reports[0].layers.policy + 50);
  });

  test("bad options fail at once", () => {
    for (const options of [{ budgte: 1 }, { budget: -1 }, { memory: true }, { session: {} }, { keep: 1 }, null])
      expect(() => adapter.holdall(options)).toThrow(expect.objectContaining(coded("INVALID_OPTIONS")));
    for (const options of [{ memory: true }, { session: {} }, { user: "ada" }])
      expect(() => adapter.holdallTools(options)).toThrow(expect.objectContaining(coded("INVALID_OPTIONS")));
  });
});

test.each(Object.entries(OTHER_WIRES))("%s runs past the window", (_, framework) =>
  longLoop(framework, { steps: SHORT_RUN }),
);

test(`bound thinking stays valid for ${LONG_RUN} streamed steps with a session`, async () => {
  const options = { steps: LONG_RUN, stream: true, session: await newSession() };
  const { provider, reports } = await longLoop(OTHER_WIRES["AI SDK 6 with Anthropic"], options);
  // Only the first call and those that cut have no thinking to send.
  const signed = provider.requests.filter(({ bytes }) => bytes.includes('"signature"')).length;
  expect(signed).toBe(reports.filter(({ cut }) => !cut).length - 1);
  expect(signed).toBeGreaterThan(LONG_RUN / 2);
  expect(reports.at(-1).warnings.map(({ code }) => code)).toContain("THINKING_REMOVED");
});

describe.each(["AI SDK 6", "AI SDK 7", "LangChain"])("%s", (name) => {
  test.each([false, true])("gives the session the provider's usage (streaming: %s)", async (stream) => {
    const { adapter, run } = FRAMEWORKS[name];
    const { origin, requests } = await strictProvider({ decide: readsInSteps(1) });
    const warnings = [];
    // A tokenizer that is far off makes the session quote the figure that it was given.
    const options = { session: await newSession(), tokenizer: (text) => text.length * 5 };
    await run({
      origin,
      stream,
      hook: adapter.holdall({ ...options, onReport: (each) => warnings.push(...each.warnings) }),
    });
    expect(warnings.map(({ message }) => message).join()).toContain(`reported ${requests[0].tokens} input tokens`);
  });
});

test.each(["ai-sdk", "openai-agents", "langchain"])("the %s example runs past its budget", async (name) => {
  const decide = (call) => (call <= 30 ? { name: "read_page", args: { page: call } } : { text: "Page 17." });
  const { origin, requests, refusals } = await strictProvider({ decide });
  const env = {
    OPENAI_BASE_URL: `${origin}/v1`,
    OPENAI_API_KEY: "test",
    MODEL: "local-model",
    NODE_OPTIONS: QUICK_START,
  };
  const { stdout } = await promisify(execFile)(process.execPath, [`examples/${name}.mjs`], { env });
  expect(stdout).toMatch(/^Cut from \d+ to \d+ tokens\n[\s\S]*Page 17\.\n$/);
  expect([requests.length, refusals().length, requests[0].body.model]).toEqual([31, 0, "local-model"]);
});

test("importing the adapters loads no database", async () => {
  const hook = `export const resolve = (name, context, next) =>
    /^(better-sqlite3|pg|kysely)$/.test(name) ? Promise.reject(new Error("loaded " + name)) : next(name, context);`;
  const source = `(await import("node:module")).register("data:text/javascript," + encodeURIComponent(process.argv[1]));
    for (const name of ["ai-sdk", "openai-agents", "langchain", "engine"])
      console.log(await import("holdall/" + name).then(() => "clean", ({ message }) => message));`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "--eval", source, hook]);
  expect(stdout).toMatch(/^(clean\n){3}loaded/);
});
