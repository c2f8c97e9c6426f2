import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, test } from "vitest";
import { listen } from "../../../test/chat-server.ts";
import { holdallAsync, MAIN } from "../../../test/cli.ts";
import { STORES, testEngine, textsOf } from "../../../test/engines.ts";

test("the official client drives every tool, and no argument reaches another user, collection or tenant", async ({
  onTestFinished,
}) => {
  const store = await STORES.sqlite();
  const engine = await testEngine({ store });
  const session = engine.session({ user: "u", id: "trip", format: "openai-chat" });
  await session.append([{ role: "user", content: "The hotel is Casa Azul." }]);
  await engine.memory({ user: "other" }).remember("Another hotel.");
  const metadata = { tenant: "a", year: 2024 };
  for (const collection of ["default", "private"])
    await engine.documents({ collection }).add({ id: collection, text: "Refunds take 14 days.", metadata });
  await engine.documents({ collection: "default" }).add({ id: "b", text: "No refunds.", metadata: { tenant: "b" } });

  const client = new Client({ name: "test", version: "1" });
  const args = [MAIN, "mcp", "--store", store, "--user", "u", "--where", "tenant=a"];
  await client.connect(new StdioClientTransport({ command: process.execPath, args }));
  onTestFinished(() => client.close());
  const used = new Set();
  async function call(tool, input) {
    used.add(`holdall_${tool}`);
    const { content, isError } = await client.callTool({ name: `holdall_${tool}`, arguments: input });
    return isError ? content[0].text : JSON.parse(content[0].text);
  }

  const { id } = await call("remember", { text: "Likes quiet rooms.", kind: "preference", key: null });
  expect(await call("search", { query: "quiet" })).toMatchObject([{ id, source: "preference" }]);
  expect(await call("forget", { id })).toEqual({ forgotten: [id] });
  const found = await call("search", { query: "hotel", user: "other" });
  expect(textsOf(found)).toEqual(["The hotel is Casa Azul."]);
  expect(textsOf(await call("recall", { ref: found[0].id }))).toEqual(textsOf(found));
  expect(await call("recall", { query: "hotel" })).toMatch(/^Error: Give a session/);
  const photo = { type: "image_url", image_url: { url: "https://example.com/pool.png" } };
  await session.append([{ role: "user", content: [{ type: "text", text: "The pool." }, photo] }]);
  expect(await call("recall", { ref: found[0].id, query: "pool" })).toEqual([]);
  expect(await call("recall", { session: "trip", query: "pool" })).toMatchObject([
    { text: "The pool.\n[image]", note: expect.stringMatching(/cannot return .*image.*attach it again/) },
  ]);
  await call("pin", { text: "No flights.", session: "trip" });
  expect(await call("pin", { text: "Lost.", session: "tripp" })).toMatch(/^Error: There is no session/);
  await call("pin", { text: "Is diabetic." });
  expect(textsOf(await session.pins())).toEqual(["No flights."]);
  expect(await engine.memory({ user: "u" }).list()).toMatchObject([{ text: "Is diabetic.", pinned: true }]);
  expect(await call("search_documents", { query: "refund" })).toMatchObject([{ id: "default#L1-L1" }]);
  for (const [where, count] of [
    [{ year: 2024 }, 1],
    [{ year: 2023 }, 0],
    [{ tenant: "b" }, 0],
    [{ tenant: ["a", "b"] }, 1],
    [null, 1],
  ])
    expect(await call("search_documents", { query: "refund", where })).toHaveLength(count);
  expect(await call("search_documents", { query: "refund", collection: "private" })).toMatch(/^Error: collection is/);
  expect((await client.listTools()).tools.map(({ name }) => name).sort()).toEqual([...used].sort());
});

test("a call that is still running when the input ends is answered", async () => {
  const origin = await listen((_, response) => setTimeout(() => response.writeHead(400).end(), 100));
  const clientInfo = { name: "test", version: "1" };
  const input = [
    { id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } },
    { id: 2, method: "tools/call", params: { name: "holdall_remember", arguments: { text: "Keeps bees." } } },
  ].map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const args = ["mcp", "--store", ":memory:", "--embedder", "slow", "--embedder-url", origin];
  const { status, stdout } = await holdallAsync(args, input.join(""));
  expect(status).toBe(0);
  expect(JSON.parse(stdout.trim().split("\n").at(-1))).toMatchObject({ id: 2, result: { isError: false } });
});

test("oversized arguments get coded refusals, and the server lives on", async () => {
  const clientInfo = { name: "test", version: "1" };
  const call = (name, text) => ({ method: "tools/call", params: { name, arguments: { id: 99, text, query: text } } });
  const input = [
    { id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } },
    { ...call("holdall_remember", '"id":7}\\'.repeat(1_200_000)), id: 2 },
    { id: 3, ...call("holdall_search", "x".repeat(1_000_001)) },
    { id: 4, ...call("x".repeat(100_000), "") },
    { id: 5, ...call("holdall_remember", "Keeps bees.") },
  ].map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const { stdout } = await holdallAsync(["mcp", "--store", ":memory:"], input.join(""));
  const answers = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .sort((a, b) => a.id - b.id);
  const refusal = { result: { isError: true, content: [{ text: expect.stringMatching(/\(LIMIT_EXCEEDED\)$/) }] } };
  expect(answers).toMatchObject([{}, refusal, refusal, { error: { code: -32602 } }, { result: { isError: false } }]);
  expect(stdout.length).toBeLessThan(2000);
});
