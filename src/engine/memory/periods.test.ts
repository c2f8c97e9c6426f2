import { describe, expect, test } from "vitest";
import { coded, STORES, scriptedLlm, testEngine, textsOf } from "../../../test/engines.ts";
import { periodsIn } from "./periods.ts";

const ZONE = "America/Los_Angeles";
/** A Monday evening there, the day after the clocks went forward. In UTC it is Tuesday. */
const NOW = new Date("2026-03-09T19:30:00-07:00");
const local = (time) => new Date(time).toLocaleString("sv", { timeZone: ZONE }).replace(" 00:00:00", "");

test.each([
  ["What did we say today?", "2026-03-09 to 2026-03-10"],
  ["and yesterday?", "2026-03-08 to 2026-03-09"],
  ["three days ago", "2026-03-06 to 2026-03-07"],
  ["on Wednesday", "2026-03-04 to 2026-03-05"],
  ["last week", "2026-03-02 to 2026-03-09"],
  ["last weekend", "2026-03-07 to 2026-03-09"],
  ["my order last month", "2026-02-01 to 2026-03-01"],
  ["in May", "2025-05-01 to 2025-06-01"],
  ["last year", "2025-01-01 to 2026-01-01"],
  ["on 8 May 2023", "2023-05-08 to 2023-05-09"],
  ["in the last 3 days", "2026-03-06 to 2026-03-10"],
  ["since February", "2026-02-01 to 2026-03-10"],
  ["I sat in the sun with 1/2 a melon, and may go next Friday at 5pm", ""],
])("%j means %j in the user's zone", async (query, expected) => {
  const { periods } = await periodsIn(query, NOW.getTime(), ZONE);
  expect(periods.map(({ start, end }) => `${local(start)} to ${local(end)}`).join()).toBe(expected);
});

test.each([
  ["last month", "2026-12-31T12:00-08:00", "2026-11-01 to 2026-12-01"],
  ["last month", "2026-03-30T12:00-07:00", "2026-02-01 to 2026-03-01"],
  ["3 months ago", "2026-12-31T12:00-08:00", "2026-09-01 to 2026-10-01"],
  ["yesterday", "2026-12-31T12:00-08:00", "2026-12-30 to 2026-12-31"],
  ["this month", "2026-12-31T23:00-08:00", "2026-12-01 to 2027-01-01"],
  ["this year", "2026-12-31T23:00-08:00", "2026-01-01 to 2027-01-01"],
])("%j at the end of a month, on %s, means %j", async (query, now, expected) => {
  const [{ start, end }] = (await periodsIn(query, Date.parse(now), ZONE)).periods;
  expect(`${local(start)} to ${local(end)}`).toBe(expected);
});

describe.each(Object.keys(STORES))("on %s", (kind) => {
  test("a query's time favours what was said then, and from and to leave out the rest", async () => {
    const engine = await testEngine({ store: await STORES[kind](), timeZone: ZONE });
    const said = { "01-20": "kettle", "02-28": "blanket", "03-08": "toaster", "03-09": "teapot" };
    for (const [day, thing] of Object.entries(said))
      await engine
        .session({ user: "u", id: day, format: "openai-chat" })
        .append([{ role: "user", content: `I ordered a ${thing}.` }], { at: new Date(`2026-${day}T19:00-08:00`) });
    const found = async (query, options) =>
      textsOf(await engine.memory({ user: "u" }).search(query, { now: NOW, ...options })).map((text) =>
        text.slice("I ordered a ".length, -1),
      );
    expect(await found("What did we talk about yesterday?")).toEqual(["toaster"]);
    expect((await found("What did I order last month?"))[0]).toBe("blanket");
    expect(await found("the kettle that I ordered yesterday")).toContain("kettle");
    const february = { from: new Date("2026-02-01"), to: new Date("2026-03-02") };
    expect([await found("ordered", february), await found("", february)]).toEqual([["blanket"], ["blanket"]]);
    for (const options of [{ from: "soon" }, { now: new Date(Number.NaN) }, { from: february.to, to: february.from }])
      await expect(found("ordered", options)).rejects.toMatchObject(coded("INVALID_OPTIONS"));
  });
});

test("extraction and notes date an evening by the user's day", async () => {
  const llm = scriptedLlm(() => JSON.stringify({ facts: [{ message: 1, text: "Sees the dentist tomorrow." }] }));
  const engine = await testEngine({ llm, timeZone: ZONE });
  const session = (id) => engine.session({ user: "u", id, format: "openai-chat", budget: 9000, memory: true });
  await session("old").append([{ role: "user", content: "I see the dentist tomorrow." }], { at: NOW });
  await engine.memory({ user: "u" }).extract("old");
  const { request } = await session("new").prepare([{ role: "user", content: "When is the dentist?" }]);
  expect(llm.calls[0].prompt).toContain("(Monday 2026-03-09)");
  expect(JSON.stringify(request).match(/2026-03-\d\d/g)).toEqual(Array(3).fill("2026-03-09"));
  await expect(testEngine({ timeZone: "Pacific time" })).rejects.toMatchObject(coded("INVALID_OPTIONS"));
});
