import { expect, test, vi } from "vitest";
import { coded, codesOf, STORES, scriptedLlm, testEngine } from "../../../../test/engines.ts";
import { chat, prose } from "../../../../test/histories.ts";

const CHAT = { user: "u", id: "s", format: "openai-chat", budget: 2000 };
const HELLO = [{ role: "user", content: "Hello." }];
const LONG = chat("openai-chat", 200);
const SECTION = { sections: [{ id: "log", text: prose(1, 20_000), summarize: true }] };
const never = () => new Promise(() => {});
const slowly = (reply) => () => new Promise((resolve) => setTimeout(resolve, 60, reply));
const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 5 });

test.each([
  ["a blocking summary", LONG, {}],
  ["a section's summary", HELLO, SECTION],
])("an abort ends the wait for %s and its model call, and the session goes on", async (_, request, options) => {
  const llm = scriptedLlm(never);
  const session = (await testEngine({ llm, summary: { blocking: true } })).session(CHAT);
  const controller = new AbortController();
  const preparing = session.prepare(request, { ...options, signal: controller.signal });
  await until(() => expect(llm.calls).toHaveLength(1));
  controller.abort("left");
  await expect(preparing).rejects.toBe("left");
  await until(() => expect(llm.calls[0].signal.aborted).toBe(true));
  expect(codesOf(await session.prepare(HELLO))).toEqual([]);
});

test("a prepare that is aborted before it starts, in the queue or at the embedder stores nothing", async () => {
  const embed = vi.fn(async (texts, as) => (as === "query" ? never() : texts.map(() => Float32Array.of(1))));
  const engine = await testEngine({ embedder: { id: "stuck", embed } });
  await engine.memory({ user: "u" }).remember("Likes tea.");
  const session = engine.session(CHAT);
  await expect(session.prepare(HELLO, { signal: AbortSignal.abort() })).rejects.toMatchObject({ name: "AbortError" });

  const [first, second] = [new AbortController(), new AbortController()];
  const embedding = session.prepare(HELLO, { memory: true, signal: first.signal });
  const queued = session.prepare(HELLO, { signal: second.signal });
  await until(() => expect(embed).toHaveBeenCalledTimes(2));
  second.abort("second");
  await expect(queued).rejects.toBe("second");
  first.abort("first");
  await expect(embedding).rejects.toBe("first");
  expect([await session.history(), await engine.sessions({ user: "u" })]).toEqual([[], []]);
  await expect(session.prepare(HELLO, { signal: first })).rejects.toMatchObject(coded("INVALID_OPTIONS"));
});

test.each([
  ["a blocking summary", LONG, {}],
  ["a section's summary", HELLO, SECTION],
])("the calls of %s, each in time, share one deadline", async (_, request, options) => {
  const llm = scriptedLlm(slowly("Goals: none."), 1500);
  const engine = await testEngine({ llm, timeoutMs: 200, summary: { blocking: true } });
  const prepared = await engine.session(CHAT).prepare(request, options);
  expect(codesOf(prepared)).toEqual(["SUMMARY_FAILED"]);
  expect(llm.calls.length).toBeLessThanOrEqual(5);
});

test("the deadline also covers the wait for another engine's summary", async () => {
  const [store, llm] = [await STORES.sqlite(), scriptedLlm(never)];
  await (await testEngine({ store, llm })).session(CHAT).prepare(LONG);
  await until(() => expect(llm.calls).toHaveLength(1));
  const impatient = await testEngine({ store, llm, timeoutMs: 50, summary: { blocking: true } });
  const prepared = await impatient.session(CHAT).prepare(chat("openai-chat", 260));
  expect([codesOf(prepared), llm.calls.length]).toEqual([["SUMMARY_FAILED"], 1]);
});
