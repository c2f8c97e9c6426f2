import { expect, test, vi } from "vitest";
import { testEngine } from "../../../test/engines.ts";
import { chat, prose } from "../../../test/histories.ts";
import { holdall } from "../fetch.ts";

test("a request that is aborted while its session prepares it rejects at once, and is never sent", async () => {
  const aborting = new AbortController();
  const reason = new Error("The user left.");
  // The model that would write the section's summary never answers.
  const llm = vi.fn(() => new Promise(() => aborting.abort(reason)));
  const session = (await testEngine({ llm })).session({ user: "u", id: "s" });
  const sections = [{ id: "manual", text: prose(1, 2000), maxTokens: 300, summarize: true }];
  const send = vi.fn();
  const init = { method: "POST", body: JSON.stringify(chat("openai-chat", 1)), signal: aborting.signal };
  await expect(holdall({ session, sections, fetch: send })("http://127.0.0.1/v1/chat/completions", init)).rejects.toBe(
    reason,
  );
  expect([llm.mock.calls[0][0].signal.aborted, send.mock.calls]).toEqual([true, []]);
});
