// The clouds' official clients against the strict provider, which checks AWS's signatures.
import { ConverseCommand, InvokeModelCommand } from "@aws-sdk/client-bedrock-runtime";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { anthropicMiddleware, bedrockPlugin, holdall } from "../src/adapters/fetch.ts";
import { claudeLoop } from "./clients.ts";
import { anthropicBedrockClient, awsClient, BEDROCK_CLAUDE, converseLoop, vertexClient } from "./cloud-clients.ts";
import { coded, testEngine } from "./engines.ts";
import { toolLoop } from "./histories.ts";
import { post, serve } from "./proxies.ts";
import { readsInSteps, strictProvider } from "./strict-provider.ts";

const STEPS = 12;
const WINDOW = 1100;
const budget = WINDOW;
const loopProvider = (options) => strictProvider({ window: WINDOW, decide: readsInSteps(STEPS), ...options });
const API_KEY = { token: { token: "made-up" }, authSchemePreference: ["httpBearerAuth"] };

function awsClientWith(plugin, origin) {
  const client = awsClient(origin);
  client.middlewareStack.use(plugin);
  return client;
}

/** Each runs a tool loop that is packed with `options`. `path` and `auth` describe what must reach the provider. */
const WAYS_IN = {
  "Vertex through fetch": {
    path: /:(streamR|r)awPredict$/,
    auth: /^Bearer /,
    run: (origin, options, stream) => claudeLoop(vertexClient(origin, { fetch: holdall(options) }), { stream }),
  },
  "Bedrock with an API key, through fetch": {
    path: /\/invoke/,
    auth: /^Bearer /,
    run(origin, options, stream) {
      const client = anthropicBedrockClient(origin, { apiKey: "made-up", fetch: holdall(options) });
      return claudeLoop(client, { stream, model: BEDROCK_CLAUDE });
    },
  },
  "Bedrock, signed, through middleware": {
    path: /\/invoke/,
    auth: /^AWS4-/,
    run(origin, options, stream) {
      const client = anthropicBedrockClient(origin, { middleware: [anthropicMiddleware(options)] });
      return claudeLoop(client, { stream, model: BEDROCK_CLAUDE });
    },
  },
  "Converse, signed, through the plugin": {
    path: /\/converse/,
    auth: /^AWS4-/,
    http2: true,
    run: (origin, options, stream) => converseLoop(awsClientWith(bedrockPlugin(options), origin), { stream }),
  },
};

describe.each(Object.entries(WAYS_IN))("%s", (_, { path, auth, http2, run }) => {
  test.each([false, true])(
    "a loop outgrows the window, and its session gets the answer, streaming %s",
    async (stream) => {
      const { origin, requests, refusals } = await loopProvider({ http2 });
      const session = (await testEngine()).session({ user: "u", id: "s" });
      const cuts = [];
      expect(await run(origin, { budget, session, onReport: ({ cut }) => cuts.push(cut) }, stream)).toBe("Done.");
      expect(refusals()).toEqual([]);
      expect(cuts).toContain(true);
      expect(requests.at(-1)).toMatchObject({
        url: expect.stringMatching(path),
        headers: { authorization: expect.stringMatching(auth) },
      });
      const history = await session.history();
      expect(history).toHaveLength(2 * STEPS + 2);
      expect(history.at(-1).content.at(-1).text).toBe("Done.");
    },
  );

  test("an overflow is packed smaller and sent again", async () => {
    const { origin, refusals } = await loopProvider({ http2, window: 800 });
    expect(await run(origin, { budget: 100_000 }, false)).toBe("Done.");
    expect(JSON.stringify(refusals()[0].refusal)).toContain("too long");
    expect(JSON.stringify(refusals().map(({ refusal }) => refusal))).not.toContain("InvalidSignature");
  });
});

describe("a request that is already signed", () => {
  test("would be refused if it were edited", async () => {
    const { origin } = await loopProvider();
    const editing = (url, init) => fetch(url, { ...init, body: init.body.replace("every", "EVERY") });
    const client = anthropicBedrockClient(origin, { fetch: editing, maxRetries: 0 });
    await expect(claudeLoop(client, { model: BEDROCK_CLAUDE })).rejects.toMatchObject({ status: 403 });
  });

  test("passes through fetch as it is, with one warning that names the way in", async () => {
    const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    const { origin, requests } = await loopProvider({ window: 100_000 });
    const client = anthropicBedrockClient(origin, { fetch: holdall({ budget, cache: true }) });
    expect(await claudeLoop(client, { model: BEDROCK_CLAUDE })).toBe("Done.");
    expect(requests.at(-1).body.messages).toHaveLength(2 * STEPS + 1);
    expect(warn.mock.calls).toEqual([[expect.stringContaining("signed"), expect.stringContaining("bedrockPlugin")]]);
  });
});

describe("the AWS SDK's plugin", () => {
  test("packs Claude's InvokeModel, and leaves another vendor's body alone", async () => {
    const { origin, requests } = await strictProvider({ window: 100_000, http2: true });
    const client = awsClientWith(bedrockPlugin({ budget }), origin);
    const { model: _, ...other } = toolLoop("anthropic", 30, 40);
    const claudes = { ...other, anthropic_version: "bedrock-2023-05-31" };
    for (const body of [claudes, other])
      await client.send(new InvokeModelCommand({ modelId: "any", body: Buffer.from(JSON.stringify(body)) }));
    expect(requests[0].tokens).toBeLessThan(budget);
    expect(requests[1].body).toEqual(other);
  });

  test("throws the provider's other errors as they are, and its own when nothing fits", async () => {
    const { origin, requests } = await strictProvider({ http2: true });
    const client = awsClientWith(bedrockPlugin({ budget }), origin);
    const saying = (role, text) =>
      client.send(new ConverseCommand({ modelId: BEDROCK_CLAUDE, messages: [{ role, content: [{ text }] }] }));
    await expect(saying("assistant", "Hello.")).rejects.toMatchObject({ name: "ValidationException" });
    await expect(saying("user", "word ".repeat(budget))).rejects.toMatchObject(coded("BUDGET_TOO_SMALL"));
    expect(requests).toHaveLength(1);
  });
});

test("the proxy packs and marks for each cloud, streamed or not, but edits nothing that is signed", async () => {
  const decide = (call) => readsInSteps(STEPS)(((call - 1) % (STEPS + 1)) + 1);
  const provider = await loopProvider({ decide });
  const { origin } = await serve(provider.origin, ["--budget", String(budget), "--cache"]);
  // The proxy speaks HTTP/1.1.
  const aws = awsClient(origin, { ...API_KEY, requestHandler: new NodeHttpHandler() });
  const bedrock = anthropicBedrockClient(origin, { apiKey: "made-up" });
  for (const run of [
    () => converseLoop(aws, { stream: false }),
    () => converseLoop(aws, { stream: true }),
    () => claudeLoop(bedrock, { stream: true, model: BEDROCK_CLAUDE }),
    () => claudeLoop(vertexClient(origin), { stream: false }),
  ]) {
    expect(await run()).toBe("Done.");
    expect(String(provider.requests.at(-1).bytes)).toMatch(/<holdall-digest>.*"(cachePoint|cache_control)"/);
  }
  expect(provider.refusals()).toEqual([]);

  const body = JSON.stringify(toolLoop("bedrock-converse", 30, 40));
  const { headers } = await post(`${origin}/model/m/converse?X-Amz-Signature=0a`, body, { "accept-encoding": "br" });
  expect(headers).toMatchObject({ "holdall-status": "passed", "holdall-reason": "SIGNED_REQUEST" });
  expect(String(provider.requests.at(-1).bytes)).toBe(body);
  expect(provider.requests.at(-1).headers["accept-encoding"]).toBe("br");
});
