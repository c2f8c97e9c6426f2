import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { DIALECTS } from "../../../test/dialects.ts";
import { STORES, testEngine } from "../../../test/engines.ts";
import { chat, prose, SYSTEM, toolLoop } from "../../../test/histories.ts";
import { pack } from "../../core/index.ts";

const CHAT = { format: "openai-chat", budget: 9000 };
const CLAUDE = { format: "anthropic", budget: 9000 };
const turns = (count) => chat("openai-chat", count, 100);

async function sessionWith(options, store = ":memory:") {
  return (await testEngine({ store })).session({ user: "u", id: "s", ...options });
}

function reasonOf({ report }) {
  expect("cutReason" in report).toBe(report.cut);
  return report.cutReason;
}

/** A session that has prepared the first three turns of a chat, none of them a cut. */
async function underWay(options, store) {
  const session = await sessionWith({ ...CHAT, ...options }, store);
  for (const count of [1, 2, 3]) expect(reasonOf(await session.prepare(turns(count)))).toBeUndefined();
  return session;
}

/** The provider has compacted the first `count` turns, and the user has spoken again. */
function compacted(count) {
  const request = chat("anthropic", count);
  const answer = { role: "assistant", content: [{ type: "compaction", content: "The user asked questions." }] };
  return { ...request, messages: [...request.messages, answer, { role: "user", content: "Go on." }] };
}

describe.each([
  ["pack", async (options) => async (request) => pack(request, options)],
  ["a session", async (options) => (await sessionWith(options)).prepare],
])("%s", (_, open) => {
  async function reasonsOf(options, requests) {
    const send = await open(options);
    const reasons = [];
    for (const request of requests) reasons.push(reasonOf(await send(request)));
    return reasons;
  }

  test("budget: the history outgrew its room", async () => {
    const requests = Array.from({ length: 20 }, (_, steps) => toolLoop("openai-chat", steps));
    expect(new Set(await reasonsOf({ ...CHAT, budget: 2000 }, requests))).toEqual(new Set([undefined, "budget"]));
  });

  test("window: a turn left the window", async () => {
    const reasons = await reasonsOf({ ...CHAT, window: { turns: 2 } }, [1, 2, 3, 4, 5].map(turns));
    expect(new Set(reasons)).toEqual(new Set([undefined, "window"]));
  });

  test("the first call that it sees has the reason that it would have had", async () => {
    expect(await reasonsOf({ ...CHAT, window: { turns: 2 } }, [turns(5)])).toEqual(["window"]);
  });

  test("compaction: the provider's own summary ends an earlier cut, and is no cut by itself", async () => {
    const requests = [chat("anthropic", 5), compacted(5)];
    expect(await reasonsOf(CLAUDE, requests)).toEqual([undefined, undefined]);
    expect(await reasonsOf({ ...CLAUDE, window: { turns: 2 } }, requests)).toEqual(["window", "compaction"]);
  });
});

describe("only a session", () => {
  test("requested: compact asked for it, and a retry says the same", async () => {
    const session = await underWay();
    for (const count of [4, 5, 6, 7]) await session.prepare(turns(count));
    await session.compact();
    expect(reasonOf(await session.prepare(turns(8)))).toBe("requested");
    expect(reasonOf(await session.prepare(turns(8)))).toBe("requested");
    expect(reasonOf(await session.prepare(turns(9)))).toBeUndefined();
  });

  test("history: an earlier message was edited", async () => {
    const session = await underWay();
    const edited = turns(4);
    edited.messages[3].content = "Another question.";
    expect(reasonOf(await session.prepare(edited))).toBe("history");
  });

  test("history: forgetting a fact discarded the stored calls", async () => {
    const engine = await testEngine();
    const session = engine.session({ user: "u", id: "s", ...CHAT });
    const memory = engine.memory({ user: "u" });
    const { id } = await memory.remember("Lives in Oslo.");
    await session.prepare(turns(1));
    await memory.forget({ id });
    expect(reasonOf(await session.prepare(turns(2)))).toBe("history");
  });

  test.each([
    [
      "system prompt",
      (request) => ({ ...request, messages: request.messages.with(0, { role: "system", content: "Hi." }) }),
    ],
    ["tools", (request) => ({ ...request, tools: undefined })],
  ])("system: other %s", async (_, change) => {
    expect(reasonOf(await (await underWay()).prepare(change(turns(4))))).toBe("system");
  });

  test("options: another window", async () => {
    expect(reasonOf(await (await underWay()).prepare(turns(4), { window: { turns: 1 } }))).toBe("options");
  });

  test("pins: one was removed, though adding one is no cut", async () => {
    const session = await underWay({ pins: ["Answer in French."] });
    expect(reasonOf(await session.prepare(turns(4), { pins: ["Answer in French.", "Be brief."] }))).toBeUndefined();
    expect(reasonOf(await session.prepare(turns(5), { pins: ["Be brief."] }))).toBe("pins");
  });

  test("notes: a retry took back its task", async () => {
    const session = await underWay();
    expect(reasonOf(await session.prepare(turns(4), { task: "Be quick." }))).toBeUndefined();
    expect(reasonOf(await session.prepare(turns(4), { task: "Be thorough." }))).toBe("notes");
  });

  test("thinking: it was signed on calls that went out without the session's pins", async () => {
    const { request, user, step } = DIALECTS.anthropic;
    const thought = (n) => step({ thinking: prose(n, 20), signature: `sig${n}`, text: `Answer ${n}.` });
    const entries = [...user("One."), ...thought(1), ...user("Two."), ...thought(2), ...user("Three.")];
    const session = await sessionWith({ ...CLAUDE, pins: ["Answer in French."] });
    expect(reasonOf(await session.prepare(request(SYSTEM, entries)))).toBe("thinking");
  });

  test("unknown: a retry of a cut that was stored without its reason", async () => {
    const store = await STORES.sqlite();
    const session = await underWay({}, store);
    const options = { window: { turns: 1 } };
    await session.prepare(turns(4), options);
    const database = new Database(store);
    database.exec("update calls set record = json_remove(record, '$.cutReason')");
    database.close();
    expect(reasonOf(await (await sessionWith(CHAT, store)).prepare(turns(4), options))).toBe("unknown");
  });
});
