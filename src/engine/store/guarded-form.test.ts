import { readFileSync, writeFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { holdall as command } from "../../../test/cli.ts";
import { STORES, testEngine } from "../../../test/engines.ts";
import { argumentsAt, bodyAfter, SESSION, STEPS, send } from "../../../test/fixtures/guarded.mjs";
import { holdall } from "../../adapters/fetch.ts";

const GUARD = "\ufdd0";
const FIRST_INPUT = { channel: "1234567890123456710", seats: { 3: "aisle", 12: "window" } };
const fixture = (ending) => gunzipSync(readFileSync(`test/fixtures/guarded.sqlite.${ending}.gz`));

test("a store with the first release's marks opens without them, and its session goes on uncut", async () => {
  const [store, last] = [await STORES.sqlite(), JSON.parse(fixture("json"))];
  writeFileSync(store, fixture("store"));
  const session = (await testEngine({ store })).session(SESSION);
  expect(fixture("store").includes(GUARD)).toBe(true);
  expect((await session.history())[1].content[0].input).toStrictEqual(FIRST_INPUT);
  const [recalled] = await session.recall({ ref: last.report.entries[1].ref });
  expect(recalled.text).toBe(`book(${argumentsAt(0)})`);

  const { sent, report } = await send(holdall, session, bodyAfter(STEPS + 1));
  expect(report.cutReason).toBeUndefined();
  expect(sent.slice(0, last.sent.length - 2)).toBe(last.sent.slice(0, -2));
});

test.each(Object.keys(STORES))("on %s, numbers and keys stay exact and no character is special", async (kind) => {
  const store = await STORES[kind]();
  const session = (await testEngine({ store })).session(SESSION);
  const lookalikes = { [`${GUARD}12`]: `${GUARD}12345678901234567890${GUARD}` };
  const body = bodyAfter(2).replace(argumentsAt(1), JSON.stringify(lookalikes));
  await send(holdall, session, body);

  const history = await session.history();
  expect([history[1].content[0].input, history[3].content[0].input]).toStrictEqual([FIRST_INPUT, lookalikes]);
  expect((await session.recall({ query: "window" }))[0].text).toBe(`book(${argumentsAt(0)})`);
  expect(command(["sessions", "export", "s", "--user", "u", "--store", store]).stdout).toContain(argumentsAt(0));
  // A request without entries is filled from the store.
  expect((await send(holdall, session, body.replace(/"messages":.*/, '"messages":[]}'))).sent).toBe(body);
});

test("a history that was given as objects still matches when it is read back and copied", async () => {
  const session = (await testEngine()).session(SESSION);
  const request = JSON.parse(bodyAfter(2));
  await session.prepare(request);
  const messages = (await session.history()).map((entry) => ({ ...entry }));
  expect((await session.prepare({ ...request, messages })).report.cut).toBe(false);
});

test("a call whose arguments are shortened keeps its long number", async () => {
  const long = argumentsAt(0).replace("window", "word ".repeat(5000));
  const { sent } = await send(
    holdall,
    (await testEngine()).session(SESSION),
    bodyAfter(1).replace(argumentsAt(0), long),
  );
  expect([sent.length < 20_000, sent.includes('{"channel":1234567890123456710,"seats":{"12":')]).toEqual([true, true]);
});
