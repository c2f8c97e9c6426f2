// Ollama's own client against a real server. Prompts are tiny, since the model runs on one core.
import { Ollama } from "ollama";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { holdall } from "../src/adapters/fetch.ts";
import { pack } from "../src/core/index.ts";
import { testEngine } from "./engines.ts";
import { has } from "./needs.ts";
import { OLLAMA_MODEL, startOllama } from "./ollama.ts";
import { serve } from "./proxies.ts";

const WINDOW = 512;
const OPENING = "Read every page of the book Halyard.";

/** Calls and results without ids, as the client's types have them. */
const step = (page) => [
  { role: "assistant", content: "", tool_calls: [{ function: { name: "read", arguments: { page } } }] },
  {
    role: "tool",
    tool_name: "read",
    content: `Page ${page} tells of the sea, the wind and a small boat far from home.`,
  },
];

const history = (steps) => ({
  model: OLLAMA_MODEL,
  options: { num_ctx: WINDOW, num_predict: 3, temperature: 0 },
  tools: [{ type: "function", function: { name: "read" } }],
  messages: [{ role: "user", content: OPENING }, ...Array.from({ length: steps }, (_, page) => step(page)).flat()],
});

/** The server then refuses what does not fit, where it would otherwise drop it without a word. */
const strictly = (request) => ({ ...request, truncate: false });

describe.runIf(has("ollama"))("a real Ollama", () => {
  let server;
  beforeAll(async () => {
    server = await startOllama();
  }, 300_000);
  afterAll(() => server?.stop());

  const client = (options) => new Ollama({ host: server.origin, ...options });
  const promptOf = async (request) =>
    (await client().chat({ ...request, _debug_render_only: true }))._debug_info.rendered_template;

  test("it drops the task from a long history, and reads all of a packed one", async () => {
    expect(await promptOf(history(30))).not.toContain(OPENING);
    await expect(client().chat(strictly(history(30)))).rejects.toThrow("exceeds the context length");

    const { request, report } = pack(history(30), { format: "ollama" });
    const prompt = await promptOf(request);
    for (const { content } of request.messages) expect(prompt).toContain(content);
    expect(prompt).toContain(OPENING);
    expect(prompt).toContain("Page 29 tells");
    const { prompt_eval_count: counted } = await client().chat(strictly(request));
    expect(counted).toBeLessThanOrEqual(report.tokens.after);
  });

  test.each([false, true])(
    "through fetch, a session stores its answer and hears its count, streaming %s",
    async (stream) => {
      const session = (await testEngine()).session({ user: "u", id: "s" });
      const append = vi.spyOn(session, "append");
      const reply = await client({ fetch: holdall({ session }) }).chat({ ...strictly(history(30)), stream });
      const parts = [];
      for await (const part of stream ? reply : [reply]) parts.push(part);
      const { prompt_eval_count } = parts.at(-1);
      expect(prompt_eval_count).toBeLessThan(WINDOW);
      expect(append.mock.calls.map(([, { usage }]) => usage)).toContainEqual({ prompt_eval_count });
      const content = parts.map(({ message }) => message.content).join("");
      expect((await session.history()).at(-1)).toEqual({ role: "assistant", content });
    },
  );

  test("through the proxy, num_ctx outranks a larger budget, and other routes pass", async () => {
    const proxied = new Ollama({ host: (await serve(server.origin, ["--budget", "100k"])).origin });
    expect(await proxied.chat(strictly(history(30)))).toMatchObject({ done: true });
    let last;
    for await (const part of await proxied.chat({ ...strictly(history(30)), stream: true })) last = part;
    expect(last.prompt_eval_count).toBeLessThan(WINDOW);
    expect((await proxied.list()).models).toMatchObject([{ name: `${OLLAMA_MODEL}:latest` }]);
  });

  test("its client reads Holdall's own refusal", async () => {
    const request = { ...history(0), messages: [{ role: "user", content: "word ".repeat(WINDOW) }] };
    await expect(client({ fetch: holdall() }).chat(request)).rejects.toMatchObject({
      status_code: 400,
      error: expect.stringMatching(/^prompt too long\. Holdall: /),
    });
  });
});
