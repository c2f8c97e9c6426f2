import { describe, expect, test } from "vitest";
import { STORES, testEngine } from "../../../test/engines.ts";

const [SPRING, AUTUMN, WINTER] = ["2025-04-01", "2025-10-01", "2025-12-01"].map((day) => new Date(day));
const messagesOf = (texts) => texts.map((content, i) => ({ role: i % 2 ? "assistant" : "user", content }));

describe.each(Object.keys(STORES))("on %s", (kind) => {
  async function moved() {
    const engine = await testEngine({ store: await STORES[kind]() });
    const memory = engine.memory({ user: "u" });
    const session = (id) => engine.session({ user: "u", id, format: "openai-chat", budget: 9000, memory: true });
    const chat = (at, ...texts) => session(at.toISOString()).append(messagesOf(texts), { at });
    await chat(SPRING, "My delivery address is 5 Quarry Lane.", "Your delivery address is now 5 Quarry Lane.");
    await memory.remember("Delivery address is 5 Quarry Lane.", { key: "address", at: SPRING });
    await memory.remember("Lives at 9 Orchard Road.", { key: "address", at: AUTUMN });
    return { memory, session, chat };
  }

  test("the current value ranks first, even for the old one's words, and only messages with the old value are marked", async () => {
    const { memory, chat } = await moved();
    await chat(new Date("2025-05-01"), "Can a delivery come on a Sunday?");
    await chat(AUTUMN, "My delivery address was 5 Quarry Lane, and I now live at 9 Orchard Road.");
    await chat(WINTER, "Use 5 Quarry Lane as the delivery address again.");
    const found = await memory.search("delivery");
    const marked = found.filter(({ supersededAt }) => supersededAt);
    expect(marked.map(({ at, supersededAt }) => [at, supersededAt])).toEqual(Array(2).fill([SPRING, AUTUMN]));
    const current = found.findIndex(({ source }) => source === "fact");
    expect([found[current].text, current < found.indexOf(marked[0])]).toEqual(["Lives at 9 Orchard Road.", true]);
  });

  test("a request offers the current value, marks the old one, and says when a fact that it offered is over", async () => {
    const { memory, session } = await moved();
    const texts = ["What is my delivery address?", "It is on Orchard Road.", "Are you sure?"];
    const first = await session("today").prepare(messagesOf(texts.slice(0, 1)));
    const note = JSON.stringify(first.request);
    expect(note).toContain("9 Orchard Road");
    expect(note.match(/superseded on 2025-10-01/g)).toHaveLength(note.match(/Quarry/g).length);
    expect(first.report.notes.find(({ text }) => text.includes("Quarry")).supersededAt).toEqual(AUTUMN);

    await memory.remember("Lives at 2 Mill Street.", { key: "address" });
    const { request } = await session("today").prepare(messagesOf(texts));
    expect(request[0]).toEqual(first.request[0]);
    expect(request.at(-1).content).toMatch(/2 Mill Street.*Superseded: "address: Lives at 9 Orchard/s);
  });

  test("an answer that is asked for again gets the value of today", async () => {
    const { memory, session } = await moved();
    const ask = async () => JSON.stringify((await session("today").prepare(messagesOf(["Where do I live?"]))).request);
    await ask();
    await memory.remember("Lives at 2 Mill Street.", { key: "address" });
    expect((await ask()).match(/Mill|Orchard/g)).toEqual(["Mill"]);
  });
});
