import { describe, expect, test } from "vitest";
import { coded, STORES, scriptedLlm, testEngine, textsOf } from "../../../test/engines.ts";
import { chat } from "../../../test/histories.ts";

const CHAT = { user: "u", id: "s", format: "openai-chat", budget: 2500 };
const said = (role, content) => ({ role, content });
const factsReply = (...facts) => JSON.stringify({ facts });

async function open(reply, options) {
  const llm = scriptedLlm(reply);
  const engine = await testEngine({ llm, ...options });
  return { llm, memory: engine.memory({ user: "u" }), session: engine.session(CHAT) };
}

test("it reads each user message once and no answer or note, and traces and dates what it keeps", async () => {
  const { llm, memory, session } = await open(() =>
    factsReply(
      { message: 1, text: "Moved to Oslo last week.", key: "home city" },
      { message: 1, text: "Owns a yacht." },
      { message: 1, text: "Moved under permit NO-99812." },
      { message: 7, text: "Moved to Oslo." },
    ),
  );
  await memory.remember("An older fact.");
  const note = "<holdall-note>\nA recalled fact.\n</holdall-note>\n\n";
  await session.append([said("user", `${note}I moved to Oslo last week.`), said("assistant", "You must ski.")], {
    at: new Date("2023-05-08"),
  });

  const facts = await memory.extract(session);
  expect(facts).toMatchObject([
    { text: "Moved to Oslo last week. (said on 2023-05-08)", key: "home city", at: new Date("2023-05-08") },
  ]);
  expect((await session.recall({ ref: facts[0].source.ref }))[0].text).toContain("I moved");
  expect(llm.calls[0].prompt).toContain("1. (Monday 2023-05-08) I moved");
  expect(llm.calls[0].prompt).not.toMatch(/ski|recalled/);
  expect([await memory.extract("s"), llm.calls.length]).toEqual([[], 1]);
});

test("a malformed reply stores nothing, and the messages are read again", async () => {
  const { memory, session } = await open((_, n) =>
    n === 1 ? "Sure!" : factsReply({ message: 1, text: "Likes tea." }),
  );
  await session.append([said("user", "I like tea.")]);
  await expect(memory.extract(session)).rejects.toMatchObject(coded("MODEL_FAILED"));
  expect(textsOf(await memory.extract(session))).toEqual(["Likes tea."]);
});

test("it replaces neither a pinned fact nor one stated during the model's call", async () => {
  const { memory, session } = await open(async () => {
    await memory.remember("Works in Rome.", { key: "work" });
    return factsReply(
      { message: 1, text: "Works in Lima.", key: "work" },
      { message: 1, text: "Lives in Lima.", key: "home" },
    );
  });
  await memory.remember("Lives in Oslo.", { key: "home", pinned: true, at: new Date("2020-01-01") });
  await session.append([said("user", "I live and work in Lima.")], { at: new Date("2023-05-08") });
  await memory.extract(session);
  expect((await memory.list()).filter(({ key }) => key).map(({ text }) => text)).toEqual([
    "Lives in Oslo.",
    "Works in Rome.",
  ]);
});

test("it refuses another user's session", async () => {
  const { memory } = await open(() => factsReply());
  await expect(memory.extract({ user: "other", id: "s" })).rejects.toThrow("another user");
});

test.each([true, false])("a compaction extracts facts only when extract is %s", async (extract) => {
  const reply = ({ json }) => (json ? factsReply({ message: 1, text: "Asked Question 1." }) : "Goals: none.");
  const { memory, session } = await open(reply, { summary: { extract, blocking: true } });
  await session.prepare(chat("openai-chat", 60));
  expect((await memory.list()).length > 0).toBe(extract);
});

const labelOf = (prompt, words) => new RegExp(`\\[(F\\d+)\\].*${words}`).exec(prompt)?.[1];

describe.each(Object.keys(STORES))("on %s", (kind) => {
  test("the model sees the facts that a message bears on, among many, and can update or retract them", async () => {
    const { llm, memory, session } = await open(
      ({ prompt }) =>
        factsReply(
          { message: 1, text: "Drives a red Skoda.", replaces: labelOf(prompt, "Volvo") },
          { message: 1, text: "No longer has a parrot.", retracts: labelOf(prompt, "parrot") },
          { message: 1, text: "Sold the parrot.", retracts: "F99" },
        ),
      { store: await STORES[kind]() },
    );
    for (const text of ["Drives a blue Volvo.", "Has a parrot."]) await memory.remember(text, { at: new Date(0) });
    await memory.remember("Never mention the parrot.", { pinned: true });
    await memory.import(Array.from({ length: 60 }, (_, n) => `- Visited town number ${n}.`).join("\n"));
    await session.append([said("user", "I drive a red Skoda now, and I sold the parrot.")]);

    expect(textsOf(await memory.extract(session))).toEqual(["Drives a red Skoda.", "Sold the parrot."]);
    const over = (await memory.list({ history: true })).filter(({ supersededAt }) => supersededAt);
    expect(textsOf(over).sort()).toEqual(["Drives a blue Volvo.", "Has a parrot."]);
    expect(llm.calls[0].prompt).not.toContain("Never mention");
  });
});

test("an old message, read late, neither updates nor retracts what was stated after it", async () => {
  const { memory, session } = await open(({ prompt }) =>
    factsReply(
      { message: 1, text: "Drives a Skoda.", replaces: labelOf(prompt, "Volvo") },
      { message: 1, text: "Has no parrot.", retracts: labelOf(prompt, "parrot") },
    ),
  );
  await session.append([said("user", "I drive a Skoda, and have no parrot.")], { at: new Date("2020-01-01") });
  await memory.import("- Drives a Volvo.\n- Has a parrot.");
  await memory.extract(session);
  expect(textsOf(await memory.list()).sort()).toEqual(["Drives a Volvo.", "Has a parrot."]);
});

test("what another speaker says of themselves bears their name, and leaves the user's facts alone", async () => {
  const { llm, memory, session } = await open(({ prompt }) =>
    factsReply(
      { message: 2, text: "Lives in Lima.", key: "home", replaces: labelOf(prompt, "Oslo") },
      { message: 2, text: "Wants short answers.", kind: "preference" },
    ),
  );
  await memory.remember("Lives in Oslo.", { key: "home", at: new Date(0) });
  await session.append([
    { ...said("user", "Bruno joins us."), name: "U" },
    { ...said("user", "I live in Lima. Keep your answers short."), name: "Bruno" },
  ]);
  await memory.extract(session);
  expect(llm.calls[0].prompt).toContain("from Bruno) I live in Lima.");
  expect((await memory.list()).map(({ kind, text }) => `${kind} ${text}`).sort()).toEqual([
    "fact Bruno: Lives in Lima.",
    "fact Bruno: Wants short answers.",
    "fact Lives in Oslo.",
  ]);
});

test("a secret reaches neither the model nor a fact", async () => {
  const key = `sk-proj-${"Zx81Qw7L".repeat(4)}`;
  const { llm, memory, session } = await open(() =>
    factsReply({ message: 1, text: "The mail key is [secret]." }, { message: 1, text: `The mail key is ${key}.` }),
  );
  await memory.remember(`The old mail key is ${key}.`);
  await session.append([said("user", `My mail key is ${key}`)]);
  expect(await memory.extract(session)).toEqual([]);
  expect(llm.calls[0].prompt).toMatch(/My mail key is \[secret\].*old mail key is \[secret\]/s);
});
