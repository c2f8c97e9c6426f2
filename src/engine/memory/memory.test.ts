import { once } from "node:events";
import fc from "fast-check";
import { countTokens as o200k } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, test, vi } from "vitest";
import { bundledProgram } from "../../../test/bundled-program.ts";
import { DIALECTS } from "../../../test/dialects.ts";
import { coded, STORES, scriptedLlm, testEngine, textsOf, topicEmbedder } from "../../../test/engines.ts";
import { chat, prose } from "../../../test/histories.ts";

const CHAT = { user: "u", id: "s", format: "openai-chat", budget: 3000 };
const DAY = 86_400_000;
const said = (role, content) => ({ role, content });
const daysAgo = (days) => new Date(Date.now() - days * DAY);

describe.each(Object.keys(STORES))("on %s", (kind) => {
  async function open(options = {}) {
    const store = await STORES[kind]();
    const engine = await testEngine({ store, ...options });
    return { store, engine, memory: engine.memory({ user: "u" }), session: engine.session(CHAT) };
  }

  test("duplicates merge, but texts that differ in a sign do not", async () => {
    const { memory } = await open();
    const first = await memory.remember("Writes C++.");
    expect(await memory.remember("  writes c++ ", { kind: "preference" })).toMatchObject({
      id: first.id,
      kind: "preference",
    });
    await memory.remember("Writes C#.");
    await memory.remember("Berlin", { key: "home" });
    await memory.remember("Berlin", { key: "work" });
    expect(textsOf(await memory.list())).toEqual(["writes c++", "Berlin", "Berlin", "Writes C#."]);
  });

  test("eight processes that race on one fact and one key leave one of each, and the key's whole history", async () => {
    const { store, memory } = await open();
    const write = async ({ store, name }, openEngine) => {
      const engine = await openEngine({ store });
      for (let n = 0; n < 5; n++) {
        await engine.memory({ user: "u" }).remember("Likes tea.");
        await engine.memory({ user: "u" }).remember(`Town ${name}${n}`, { key: "home" });
      }
      await engine.close();
    };
    const [names, start] = [[..."abcdefgh"], await bundledProgram(write)];
    const ends = await Promise.all(names.map((name) => once(start({ store, name }), "close")));
    expect(ends).toEqual(names.map(() => [0, null]));
    expect(textsOf(await memory.list()).sort()).toEqual(["Likes tea.", expect.stringMatching(/^Town \w4$/)]);
    expect(await memory.list({ history: true })).toHaveLength(41);
  });

  test("a new value supersedes the old one, which stays in the history, and an older value never does", async () => {
    const { memory } = await open();
    await memory.remember("Lives in Porto.", { key: "home city", at: daysAgo(9) });
    await memory.remember("Lives in Oslo.", { key: "Home_City" });
    await memory.remember("Lives in Lima.", { key: "home city", at: daysAgo(99) });
    expect(textsOf(await memory.search("where do I live"))).toEqual(["Lives in Oslo."]);
    expect((await memory.list({ history: true })).map(({ supersededAt }) => supersededAt !== undefined)).toEqual([
      false,
      true,
      true,
    ]);
    expect(await memory.forget({ key: "home city" })).toHaveLength(3);
    await expect(memory.forget({ key: "home city" })).rejects.toMatchObject(coded("NOT_FOUND"));
  });

  test("facts expire and decay in rank, and pinned ones do neither", async () => {
    const { memory } = await open();
    await memory.remember("Coffee: pinned one", { at: daysAgo(900), ttlMs: DAY, pinned: true });
    await memory.remember("Coffee: recent two", { at: daysAgo(30) });
    await memory.remember("Coffee: ancient three", { at: daysAgo(800) });
    await memory.remember("Coffee: expired four", { at: daysAgo(2), ttlMs: DAY });
    expect(textsOf(await memory.search("coffee"))).toEqual([
      "Coffee: pinned one",
      "Coffee: recent two",
      "Coffee: ancient three",
    ]);
    expect(await memory.list()).toHaveLength(3);
  });

  test("search over conversations says who spoke and when, skips tool output, and follows a delete", async () => {
    const { memory, session } = await open();
    const lookup = DIALECTS["openai-chat"].step({
      calls: [{ id: "a", name: "f", args: { q: "kayak" }, result: "kayak dump" }],
    });
    const at = new Date("2024-05-08T00:00:00Z");
    await session.append([said("user", "I bought a kayak."), ...lookup, said("assistant", "You may own two kayaks.")], {
      at,
    });
    const found = await memory.search("kayaks");
    expect(found.map(({ source, text }) => `${source}: ${text}`).sort()).toEqual([
      "assistant: You may own two kayaks.",
      "user: I bought a kayak.",
    ]);
    expect(found[0].at).toEqual(at);
    expect(await session.recall({ ref: found[0].id.replace("s#", "") })).toMatchObject([{ text: found[0].text }]);
    expect(await memory.search("May 2024")).toHaveLength(2);
    expect(await memory.search("kayak", { conversations: false })).toEqual([]);
    await session.delete();
    expect(await memory.search("kayak")).toEqual([]);
  });

  test("a value with an end does not inherit its key's pin", async () => {
    const { memory } = await open();
    await memory.remember("Oslo", { key: "place", pinned: true });
    expect(await memory.remember("Paris", { key: "place", ttlMs: DAY })).toMatchObject({
      pinned: false,
      expiresAt: expect.any(Date),
    });
  });

  test.each([true, false])(
    "a message that was edited away is not found, but an earlier start is (indexed before: %s)",
    async (indexed) => {
      const { memory, session } = await open();
      const start = [said("user", "Hi."), said("assistant", "Hello.")];
      await session.prepare([said("user", "Peanuts are legumes.")]);
      await session.prepare(start.slice(0, 1));
      await session.append(start.slice(1));
      await session.prepare([...start, said("user", "I am allergic to peanuts.")]);
      if (indexed) await memory.search("peanuts");
      await session.prepare([...start, said("user", "I am allergic to nothing.")]);
      await session.append([said("assistant", "Good.")]);
      const found = textsOf(await memory.search("allergic peanuts")).filter((text) => /allergic|peanuts/i.test(text));
      expect(found.sort()).toEqual(["I am allergic to nothing.", "Peanuts are legumes."]);
    },
  );

  test("a deleted session leaves other sessions' notes, and a forgotten fact is not restated by a digest", async () => {
    const { engine, memory, session } = await open();
    const other = engine.session({ ...CHAT, id: "other" });
    await other.append([said("user", "Question of the vault: its code is 998877.")]);
    const holds = async (turns, text) => {
      const { messages } = chat("openai-chat", turns);
      if (turns > 2) messages[3].content = "My passport is X9912345.";
      return JSON.stringify((await session.prepare(messages, { memory: true })).request).includes(text);
    };
    expect(await holds(1, "998877")).toBe(true);
    await other.delete();
    expect([await holds(2, "998877"), await holds(90, "X9912345")]).toEqual([false, true]);
    await memory.forget({ id: (await memory.remember("Passport is X9912345.")).id });
    expect(await holds(90, "X9912345")).toBe(false);
  });

  test("forgetting hides the fact's source, and purges notes and summaries with a cut, but keeps the transcript", async () => {
    const llm = scriptedLlm(({ prompt }) => `Key facts: ${/peanuts/.test(prompt) ? "peanuts" : "none"}`);
    const { engine, memory, session } = await open({ llm, summary: { blocking: true } });
    const source = engine.session({ ...CHAT, id: "source" });
    await source.append([
      said("user", "I am allergic to peanuts."),
      said("assistant", "No peanuts, then."),
      ...chat("openai-chat", 9).messages.slice(1),
    ]);
    const fact = await memory.remember("Is allergic to peanuts.");
    expect((await source.compact()).summary).toContain("peanuts");
    expect(JSON.stringify(await session.prepare(chat("openai-chat", 1), { memory: true }))).toContain("peanuts");

    await memory.forget({ id: fact.id });
    const next = await session.prepare(chat("openai-chat", 2), { memory: true });
    expect([next.report.cut, JSON.stringify(next).includes("peanuts")]).toEqual([true, false]);
    await source.fork({ id: "copy" });
    expect(await memory.search("allergic peanuts")).toEqual([]);
    expect((await source.compact()).summary).toBe("Key facts: none");
    expect((await source.history())[0].content).toContain("peanuts");
  });

  test("no call returns another user's data, and erase takes only one user's", async () => {
    const { engine } = await open({ embedder: topicEmbedder() });
    const name = fc.string({ unit: fc.constantFrom(..."aA%_'\" 注"), minLength: 1, maxLength: 3 });
    await fc.assert(
      fc.asyncProperty(fc.uniqueArray(name, { minLength: 3, maxLength: 3 }), async (users) => {
        const viewOf = async (user) => {
          const [memory, session] = [engine.memory({ user }), engine.session({ ...CHAT, user })];
          const fresh = engine.session({ ...CHAT, user, id: "new", memory: true });
          const all = [
            memory.search("secret car"),
            memory.list({ history: true }),
            memory.export("json"),
            session.history(),
            session.pins(),
          ];
          all.push(session.recall({ query: "secret" }), fresh.prepare([said("user", "What is my secret?")]));
          return [...new Set(JSON.stringify(await Promise.all(all)).match(/owner\d/g))];
        };
        for (const [n, user] of users.entries()) {
          await engine.memory({ user }).remember(`Secret car of owner${n}`, { key: "secret" });
          await engine.session({ ...CHAT, user }).append([said("user", `My secret is owner${n}`)]);
          await engine.session({ ...CHAT, user }).pin(`owner${n}`);
          await engine.documents({ collection: user }).add({ id: "secret", text: "A secret car of owner9" });
        }
        await engine.memory({ user: users[0] }).erase();
        expect(await engine.sessions({ user: users[0] })).toEqual([]);
        expect(await Promise.all(users.map(viewOf))).toEqual([[], ["owner1"], ["owner2"]]);
        for (const user of users) await engine.memory({ user }).erase();
      }),
      { seed: 1, numRuns: 12 },
    );
  });

  test("another user's text does not change a ranking", async () => {
    const { engine, memory } = await open();
    for (const text of ["red boat", "red red house", "blue boat trip"]) await memory.remember(text, { pinned: true });
    const before = await memory.search("red boat");
    for (let n = 0; n < 20; n++) await engine.memory({ user: "other" }).remember(`boat ${n}`);
    expect(await memory.search("red boat")).toEqual(before);
  });

  test("vectors are made once for each embedder, and never mixed", async () => {
    const [first, second] = [topicEmbedder("one"), topicEmbedder("two", [/cat|feline/i, /car|automobile/i, /./])];
    const { store, memory } = await open({ embedder: first });
    for (const text of ["Has a car.", "Has a cat."]) await memory.remember(text);
    const changed = (await testEngine({ store, embedder: second })).memory({ user: "u" });
    for (const each of [memory, changed, memory])
      expect(textsOf(await each.search("automobile"))).toEqual(["Has a car."]);
    expect([first.texts.length, second.texts.length]).toEqual([2, 2]);
  });

  test.each([
    ["throws", () => Promise.reject(new Error("down"))],
    ["hangs", () => new Promise(() => {})],
    ["returns nonsense", async (texts) => texts.map(() => Float32Array.of(Number.NaN))],
  ])("an embedder that %s loses no write, and catches up later", async (_, broken) => {
    const [working, onWarning] = [topicEmbedder(), vi.fn()];
    const embedder = { id: "flaky", embed: broken };
    const { memory } = await open({ embedder, onWarning, timeoutMs: 30 });
    await memory.remember("Has a car.");
    expect(textsOf(await memory.search("car"))).toEqual(["Has a car."]);
    expect(onWarning).toHaveBeenCalledWith(expect.objectContaining({ code: "EMBEDDER_FAILED" }));
    embedder.embed = working.embed;
    expect(textsOf(await memory.search("automobile"))).toEqual(["Has a car."]);
  });

  test("any text can be remembered and searched for", async () => {
    const { memory } = await open();
    const unit = fc.constantFrom(..."\0\ud800\"'*(\\%-:^ a注", " OR ", "NEAR");
    await fc.assert(
      fc.asyncProperty(fc.string({ unit }), async (text) => {
        const { id } = await memory.remember(`marker ${text}.x`);
        expect((await memory.list()).find((fact) => fact.id === id).text).toBe(`marker ${text}.x`);
        expect(await memory.search(`${text} marker`)).toMatchObject([{ id }]);
        await memory.forget({ id });
      }),
      { seed: 1, numRuns: 25 },
    );
  });
});

describe("search", () => {
  async function bestFor(query, texts, options) {
    const memory = (await testEngine()).memory({ user: "u" });
    for (const text of texts) await memory.remember(text, { pinned: true });
    return textsOf(await memory.search(query, options));
  }

  test.each([
    ["running", "She runs daily.", "She reads daily."],
    ["strasse zurich", "Wohnt an der Straße in Zürich.", "Wohnt in Bern."],
    ["京都", "来年は京都に住みたい。", "来年は東京都に住みたい。"],
    ["กาแฟ", "ฉันชอบดื่มกาแฟตอนเช้า", "ฉันชอบดื่มชาตอนเช้า"],
    ["서울", "나는 서울에서 산다", "나는 부산에서 산다"],
    ["black cat", "A white dog and a black cat", "A black dog and a white cat, too"],
  ])("%s finds %s", async (query, right, wrong) => {
    expect((await bestFor(query, [right, wrong]))[0]).toBe(right);
  });

  test("filler words alone match nothing when the query has others", async () => {
    expect(await bestFor("what is the weather", ["The cat is black."])).toEqual([]);
  });

  test("near-duplicates are left out, unless a number or a not tells them apart", async () => {
    const long = "the parcel for the north warehouse is to be sent by rail freight on a working day in crate";
    expect(await bestFor("parcel", [`${long} 5`, `${long} 5 please`, `${long} 6`, `${long} 5 not`])).toHaveLength(3);
  });

  test("results stay within the budget and the limit", async () => {
    const texts = Array.from({ length: 30 }, (_, n) => `parcel ${prose(n, 40)}`);
    for (const budget of [5, 150, 700])
      expect(o200k((await bestFor("parcel", texts, { budget })).join("\n")) / budget).toSatisfy(
        (used) => used > 0.4 && used <= 1,
      );
    expect(await bestFor("parcel", texts, { limit: 2 })).toHaveLength(2);
  });

  test("an answer is found through the question before it", async () => {
    const engine = await testEngine();
    await engine.session(CHAT).append([said("assistant", "Which instrument do you play?"), said("user", "The oboe.")]);
    await engine.session({ ...CHAT, id: "other" }).append([said("user", "Unrelated.")]);
    expect(textsOf(await engine.memory({ user: "u" }).search("instrument")).sort()).toEqual([
      "The oboe.",
      "Which instrument do you play?",
    ]);
  });
});
