import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { has } from "../../test/needs.ts";
import { localEmbedder } from "../adapters/models/local.ts";
import { createRouter, loadRouter } from "./index.ts";

const intents = JSON.parse(readFileSync("examples/intents.json", "utf8"));
const router = await createRouter({ intents });
const names = (route) => route.candidates?.map(({ intent }) => intent);
const failure = (code, message = /./) => ({ code, message: expect.stringMatching(message) });
const throughJson = (value) => JSON.parse(JSON.stringify(value));

const TOPICS = [
  /refund|money|reimburs|pay/i,
  /cancel|order/i,
  /parcel|package|deliver|ship|courier/i,
  /password|log|account/i,
];
const embedder = {
  id: "topics",
  embed: async (texts) => texts.map((text) => Float32Array.from([...TOPICS.map((topic) => +topic.test(text)), 0.2])),
};

describe("route", () => {
  test.each([
    ["hello, I would like my money back for these shoes", "refund"],
    ["I changed my mind, please cancel", "cancel"],
    ["WHEN DOES THE PARCEL ARRIVE", "delivery"],
    ["pasword reset pls", "account"],
    ["I can't log in and I forgot my password", "account"],
  ])("matches %j", async (text, intent) => {
    expect(await router.route(text)).toEqual({ kind: "match", intent, confidence: expect.any(Number) });
  });

  test.each(["", " \n", "???", "tell me a joke", "I want a pizza", "how do I make pancakes?", "天気はどうですか"])(
    "refuses %j",
    async (text) => expect(await router.route(text)).toEqual({ kind: "none" }),
  );

  test.each([" and ", ". ", ", also ", "; ", "\n"])("asks when %j joins two requests", async (joiner) => {
    expect(names(await router.route(`cancel my order${joiner}refund me`))).toEqual(["cancel", "refund"]);
  });

  test("asks on a near tie, and logs why", async () => {
    const decisions = [];
    const tied = await createRouter({
      intents: { card: ["block my card", "block card", "card lost"], sim: ["block my sim", "block sim", "sim lost"] },
      onDecision: (decision) => decisions.push(decision),
    });
    const route = await tied.route("block");
    expect(names(route).sort()).toEqual(["card", "sim"]);
    expect(decisions).toMatchObject([{ text: "block", route, reason: "near-tie", margin: 0.05 }]);
  });

  test.each([
    [
      ["我要退款", "请把钱退给我", "怎么申请退款"],
      ["我的快递到哪了", "包裹什么时候到", "查询快递进度"],
      "可以退款吗",
      "今天天气不错",
      "我要退款然后查询快递",
    ],
    [
      ["返金してください", "返金を希望します", "お金を返して"],
      ["荷物はどこですか", "配達はいつですか", "荷物が届かない"],
      "返金できますか",
      "明日は晴れ",
      "返金してください。荷物はどこですか",
    ],
    [
      ["환불해 주세요", "환불 받고 싶어요", "돈 돌려주세요"],
      ["택배 어디 있어요", "배송 언제 와요", "택배 조회"],
      "환불 가능한가요",
      "오늘 날씨",
      "환불해 주세요 그리고 택배 조회",
    ],
    [
      ["Ich will mein Geld zurück", "Bitte um Erstattung", "Betrag erstatten"],
      ["Wo ist mein Paket", "Wann kommt die Lieferung", "Paket verfolgen"],
      "Rückerstattung bitte",
      "Erzähl einen Witz",
      "Geld zurück und Paket verfolgen",
    ],
    [
      ["ขอคืนเงิน", "อยากได้เงินคืน", "คืนเงินให้หน่อย"],
      ["พัสดุอยู่ที่ไหน", "พัสดุจะมาเมื่อไหร่", "ติดตามพัสดุ"],
      "คืนเงินได้ไหม",
      "วันนี้อากาศดี",
      "ขอคืนเงินและติดตามพัสดุ",
    ],
  ])("works for %j", async (refund, delivery, asked, stray, both) => {
    const other = await createRouter({ intents: { refund, delivery } });
    expect(await other.route(asked)).toMatchObject({ intent: "refund" });
    expect(await other.route(stray)).toEqual({ kind: "none" });
    expect(names(await other.route(both))).toEqual(["refund", "delivery"]);
  });

  test("any name is just a name, and one intent is enough", async () => {
    const odd = await createRouter({ intents: Object.fromEntries([["__proto__", intents.refund]]) });
    const loaded = await loadRouter(throughJson(odd.save()));
    expect(await loaded.route("refund please")).toMatchObject({ intent: "__proto__" });
    expect(await loaded.route("constructor")).toEqual({ kind: "none" });
  });

  test("the order of the examples does not matter", async () => {
    const reversed = Object.entries(intents).map(([name, examples]) => [name, examples.toReversed()]);
    expect((await createRouter({ intents: Object.fromEntries(reversed.reverse()) })).save()).toEqual(router.save());
  });

  test("reports progress up to its total", async () => {
    const seen = new Map();
    await createRouter({ intents, embedder, onProgress: ({ task, done, total }) => seen.set(task, done / total) });
    expect(Object.fromEntries(seen)).toEqual({ embedding: 1, training: 1 });
  });

  test.runIf(has("model"))("a real embedder matches words that no example has", async () => {
    const text = "I would like to be reimbursed";
    const withMeaning = await createRouter({ intents, embedder: await localEmbedder() });
    expect(await router.route(text)).toEqual({ kind: "none" });
    expect(await withMeaning.route(text)).toMatchObject({ intent: "refund" });
    expect(names(await withMeaning.route("reimburse us and locate the shipment"))).toEqual(["refund", "delivery"]);
    expect(await withMeaning.route("who painted the Mona Lisa?")).toEqual({ kind: "none" });
    expect(names(await withMeaning.route("cancel my order and refund me"))).toEqual(["cancel", "refund"]);
  });
});

describe("calibrate", () => {
  const examples = [
    { text: "refund me please", intent: "refund" },
    { text: "cancel the order", intent: "cancel" },
    { text: "my parcel has not arrived", intent: "delivery" },
    { text: "pasword reset pls", intent: "account" },
    { text: "where is my cat", intent: null },
    { text: "tell me a joke", intent: null },
  ];

  test.each([undefined, 0])(
    "returns the rates that routing then has, at a wanted rate of %s",
    async (falseRouteRate) => {
      const tuned = await createRouter({ intents });
      const calibration = await tuned.calibrate(examples, { falseRouteRate });
      const loaded = await loadRouter(tuned.save());
      const found = await Promise.all(examples.map(async ({ text }) => (await loaded.route(text)).intent ?? null));
      const count = (holds) => examples.filter(({ intent }, i) => holds(intent, found[i])).length;
      expect(calibration).toMatchObject({
        routed: count((wanted, got) => wanted && got === wanted) / 4,
        refused: count((wanted, got) => !wanted && !got) / 2,
        falseRoutes: count((wanted, got) => got && got !== wanted) / 6,
      });
      expect(calibration.falseRoutes).toBeLessThanOrEqual(falseRouteRate ?? 1);
      expect(calibration.routed).toBeGreaterThanOrEqual(0.5);
    },
  );

  test("still refuses stray text when no example was out of scope", async () => {
    const tuned = await createRouter({ intents });
    expect(await tuned.calibrate(examples.slice(0, 4))).toMatchObject({ routed: 1, refused: null });
    expect(await tuned.route("tell me a joke")).toEqual({ kind: "none" });
  });
});

describe("saving", () => {
  test.each([undefined, embedder])("a loaded router routes any text as the original does", async (embedder) => {
    const original = await createRouter({ intents, embedder });
    const loaded = await loadRouter(throughJson(original.save()), { embedder });
    const piece = fc.oneof(fc.constantFrom(...Object.values(intents).flat(), "and"), fc.string({ unit: "binary" }));
    const kinds = new Set();
    const same = async (pieces) => {
      const routed = await loaded.route(pieces.join(" "));
      expect(routed).toEqual(await original.route(pieces.join(" ")));
      kinds.add(routed.kind);
    };
    await fc.assert(fc.asyncProperty(fc.array(piece, { maxLength: 4 }), same), { seed: 1, numRuns: 60 });
    expect(kinds.size).toBeGreaterThan(1);
  });

  test("what is learnt changes only with the format's version", () => {
    const { version, checksum } = router.save();
    expect({ version, checksum }).toMatchInlineSnapshot(`
      {
        "checksum": "zxgfqcv0t8",
        "version": 2,
      }
    `);
  });

  // The fixture holds two routers that the first release saved, and the routes that it gave with them.
  test.each([
    ["byWording", undefined],
    ["withEmbedder", embedder],
  ])("a router saved in version 1 routes as it did, also when saved again (%s)", async (name, embedder) => {
    const { saved, routes } = JSON.parse(gunzipSync(readFileSync("test/fixtures/router-1.json.gz")))[name];
    const loaded = await loadRouter(saved, { embedder });
    for (const each of [loaded, await loadRouter(throughJson(loaded.save()), { embedder })])
      for (const [text, route] of routes) expect(await each.route(text)).toEqual(route);
  });

  const saved = router.save();
  test.each([
    [intents, {}, "INVALID_ROUTER"],
    [{ ...saved, data: saved.data.replace("refund", "refunk") }, {}, "INVALID_ROUTER"],
    [{ ...saved, version: 3 }, {}, "ROUTER_TOO_NEW"],
    [saved, { embedder }, "EMBEDDER_MISMATCH"],
  ])("refuses what it cannot use (%#)", async (value, options, code) => {
    await expect(loadRouter(value, options)).rejects.toMatchObject({ code });
  });

  test("needs the embedder that it learnt with", async () => {
    const saved = (await createRouter({ intents, embedder })).save();
    for (const other of [undefined, { ...embedder, id: "other" }])
      await expect(loadRouter(saved, { embedder: other })).rejects.toMatchObject(
        failure("EMBEDDER_MISMATCH", /topics/),
      );
    const shrunk = await loadRouter(saved, { embedder: { id: "topics", embed: async () => [Float32Array.of(1)] } });
    await expect(shrunk.route("refund")).rejects.toMatchObject({ code: "MODEL_FAILED" });
  });
});

test.each([
  [() => createRouter(), "INVALID_OPTIONS", /options is missing/],
  [() => createRouter({ intents: {} }), "INVALID_OPTIONS", /one or more intents/],
  [() => createRouter({ intents: { a: ["x", " "] } }), "INVALID_OPTIONS", /intents\["a"\]\[1\]/],
  [() => createRouter({ intents, treshold: 0.2 }), "INVALID_OPTIONS", /treshold/],
  [() => createRouter({ intents, margin: Number.NaN }), "INVALID_OPTIONS", /margin/],
  [() => createRouter({ intents, embedder: Promise.resolve(embedder) }), "INVALID_OPTIONS", /await/],
  [() => createRouter({ intents: { a: Array(50_001).fill("x") } }), "LIMIT_EXCEEDED", /50000 examples/],
  [() => router.route("yes", { current: "refnud" }), "INVALID_OPTIONS", /current/],
  [() => router.route(7), "INVALID_REQUEST", /a string/],
  [() => router.route("x".repeat(20_001)), "LIMIT_EXCEEDED", /20000 characters/],
  [() => router.calibrate([]), "INVALID_REQUEST", /in scope/],
  [() => router.calibrate([{ text: "x", intent: "toString" }]), "INVALID_REQUEST", /examples\[0\].intent/],
])("bad input gets a coded error (%#)", async (call, code, message) => {
  await expect(call()).rejects.toMatchObject(failure(code, message));
});

test("the example asks, keeps a session for each intent, and recalls", () => {
  expect(execFileSync(process.execPath, ["examples/route.mjs"], { encoding: "utf8" })).toMatch(
    /Session delivery: 4 messages.*cancel or refund\?.*Which do you need\?.*Session account: 2 messages.*Session refund: 2 messages.*Recalled: .*PX-4471/s,
  );
});
