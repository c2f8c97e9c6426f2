// `toolRules`, `dense` and `oversize`, and what comes back after a cut, through every way into Holdall.
import { describe, expect, test } from "vitest";
import { holdall as holdallFetch } from "../src/adapters/fetch.ts";
import { pack } from "../src/core/index.ts";
import { holdall } from "./cli.ts";
import { DIALECTS } from "./dialects.ts";
import { STORES, testEngine } from "./engines.ts";
import { FRAMEWORKS, lastResultIn, OTHER_WIRES, sentIn } from "./frameworks.ts";
import { prose, SYSTEM } from "./histories.ts";
import { filler, namedAgain, orders } from "./orders.ts";
import { post, serve } from "./proxies.ts";
import { runCommand } from "./run-command.ts";
import { readsInSteps, strictProvider } from "./strict-provider.ts";

const format = "openai-chat";
const budget = 2500;
const { user, step, request: requestOf } = DIALECTS[format];
const call = (id, name, result) => step({ calls: [{ id, name, args: {}, result }] });
const PRETTY = JSON.stringify(orders(12), null, 2);
const TABLE_ROW = "|ORD-1001|shipped|";
const PASTED = `Read this report. ${prose(3, 6000)} What is its last word?`;

const CASES = {
  dense: {
    options: { dense: true },
    flags: ["--dense"],
    request: requestOf(SYSTEM, [...user("List them."), ...call("a", "list_orders", PRETTY)]),
    shows: (messages) => messages.at(-1).content.includes(TABLE_ROW),
  },
  oversize: {
    options: { oversize: "shorten" },
    flags: ["--oversize", "shorten"],
    request: requestOf(SYSTEM, [...user("Hello."), ...step({ text: "Hello." }), ...user(PASTED)]),
    shows: (messages) => /left out, ref e2-/.test(messages.at(-1).content),
  },
  toolRules: {
    options: { toolRules: { weather: { keep: "all" }, clock: { keep: "latest" } } },
    flags: ["--keep-tool", "weather=all", "--keep-tool", "clock"],
    request: requestOf(SYSTEM, [
      ...user("Plan my day."),
      ...["weather", "clock", "weather", "clock"].flatMap((name, n) => call(`k${n}`, name, `${name} ${n}`)),
      ...Array.from({ length: 30 }, (_, n) => call(`f${n}`, "read", filler(n))).flat(),
    ]),
    shows: (messages) => messages.flatMap(({ tool_call_id: id }) => (/^k/.test(id) ? id : [])).join() === "k0,k2,k3",
  },
};

describe.each(Object.entries(CASES))("%s", (_, { options, flags, request, shows }) => {
  const expected = () => pack(request, { format, budget, ...options }).request;

  test("makes a difference in pack", () => {
    expect(shows(expected().messages)).toBe(true);
    if (!options.oversize) expect(shows(pack(request, { format, budget }).request.messages)).toBe(false);
  });

  test("works in prepare, as a session's default, and after the store is opened again", async () => {
    const store = await STORES.sqlite();
    const engine = await testEngine({ store });
    const open = (from) => from.session({ user: "u", id: "defaults", format, budget, ...options });
    const given = await engine.session({ user: "u", id: "given" }).prepare(request, { format, budget, ...options });
    expect([given.request, (await open(engine).prepare(request)).request]).toEqual([expected(), expected()]);
    await engine.close();

    const longer = { ...request, messages: [...request.messages, ...call("z", "list_orders", PRETTY)] };
    const reopened = await open(await testEngine({ store })).prepare(longer);
    const stateless = pack(longer, { format, budget, ...options });
    expect([reopened.request, reopened.report.cut]).toEqual([stateless.request, stateless.report.cut]);
  });

  test("works in fetch", async () => {
    const { origin, requests } = await strictProvider();
    const init = { method: "POST", body: JSON.stringify(request) };
    await holdallFetch({ budget, ...options })(`${origin}/v1/chat/completions`, init);
    expect(requests.map(({ body }) => body)).toEqual([expected()]);
  });

  test("works in the proxy, also for a body that goes to another thread", async () => {
    const { origin, requests } = await strictProvider();
    const proxy = await serve(origin, ["--budget", String(budget), ...flags]);
    for (const padding of [0, 200_000])
      await post(`${proxy.origin}/v1/chat/completions`, JSON.stringify(request) + " ".repeat(padding));
    expect(requests.map(({ body }) => body)).toEqual([expected(), expected()]);
  });

  test("is a flag of pack and replay", async () => {
    const run = async (...args) =>
      JSON.parse(
        (await runCommand([...args, "--format", format, "--budget", String(budget)], JSON.stringify(request))).stdout,
      );
    expect(await run("pack", ...flags)).toEqual(expected());
    const [plain, flagged] = [
      (await run("replay", "--json")).results,
      (await run("replay", "--json", ...flags)).results,
    ];
    expect(flagged.slice(0, 3)).toEqual(plain.slice(0, 3));
    expect(flagged[3].totalTokens).not.toBe(plain[3].totalTokens);
  });
});

test("--keep-tool refuses another kind of keeping", () => {
  expect(holdall(["pack", "--keep-tool", "plan=first"]).stderr).toContain("followed by =latest or =all");
});

test("a session that is opened again before every call sends what came back as pack does", async () => {
  const store = await STORES.sqlite();
  const whole = namedAgain(format, 2);
  let last;
  for (const [length, { role }] of whole.messages.entries()) {
    if (role !== "assistant" || length < 26) continue;
    const request = { ...whole, messages: whole.messages.slice(0, length) };
    const engine = await testEngine({ store });
    const sent = (await engine.session({ user: "u", id: "s", format, budget }).prepare(request)).request;
    await engine.close();
    expect(sent).toEqual(pack(request, { format, budget }).request);
    if (JSON.stringify(sent).includes("<holdall-note>")) last = sent;
  }
  expect(last).toBeDefined();
});

describe.each(Object.entries({ ...FRAMEWORKS, ...OTHER_WIRES }))("%s", (_, { adapter, run }) => {
  describe.each(["no store", "a session"])("with %s", (mode) => {
    async function sentWith(options, decide, more) {
      const session = mode === "a session" ? (await testEngine()).session({ user: "u", id: "s" }) : undefined;
      const { origin, requests, refusals } = await strictProvider({ decide });
      const reports = [];
      const hook = adapter.holdall({ budget, session, onReport: (report) => reports.push(report), ...options });
      const { stored } = await run({ origin, hook, ...more });
      expect(refusals()).toEqual([]);
      return { requests, reports, stored: JSON.stringify(stored) };
    }

    test("a respelled result reaches the model, and the history keeps the original", async () => {
      const decide = (call) => (call === 1 ? { name: "read", args: { item: "orders" } } : { text: "Done." });
      const { requests, stored } = await sentWith({ dense: true }, decide, { argument: "item", read: () => PRETTY });
      expect(lastResultIn(requests[1])).toContain(TABLE_ROW);
      expect(stored).not.toContain(TABLE_ROW);
    });

    test("a tool's rule shortens its result", async () => {
      const toolRules = { read: { shorten: (text) => `${text.length} characters` } };
      const { requests } = await sentWith({ toolRules }, readsInSteps(1), { read: () => PASTED });
      expect(lastResultIn(requests[1])).toMatch(new RegExp(`^${PASTED.length} characters\n\\[holdall: `));
    });

    test("a newest message that cannot fit is shortened, with a warning", async () => {
      const { requests, reports } = await sentWith({ oversize: "shorten" }, readsInSteps(1), { prompt: PASTED });
      for (const request of requests)
        expect(
          sentIn(request)
            .flatMap(({ texts }) => texts)
            .join(),
        ).toMatch(/Read this report.*left out, ref e0-/s);
      expect(reports[0].warnings.map(({ code }) => code)).toEqual(["MESSAGE_SHORTENED"]);
    });

    test("a record that is named again comes back once, at the end of the result", async () => {
      const items = ["", ...Array.from({ length: 14 }, (_, n) => `part ${n}`), "ORD-1370", "last"];
      const decide = (call) =>
        call <= items.length ? { name: "read", args: { item: items[call - 1] } } : { text: "Done." };
      const read = (item) => (item === "" ? JSON.stringify(orders(400)) : /ORD|last/.test(item) ? "ok" : filler(item));
      const { requests, stored } = await sentWith({}, decide, { argument: "item", read });
      const noted = lastResultIn(requests.at(-2));
      expect(noted).toMatch(/^ok\n\n<holdall-note>.*\|ORD-1370\|shipped\|.*<\/holdall-note>$/s);
      expect(
        sentIn(requests.at(-1))
          .flatMap(({ results }) => results)
          .at(-2).text,
      ).toBe(noted);
      expect(stored).not.toContain("holdall");
    });
  });
});
