// Six of the guarantees, as checks on one call. `pack` and sessions are held to the same ones.
import assert from "node:assert/strict";
import { countTokens } from "../src/core/index.ts";
import { DIALECTS } from "./dialects.ts";
import { SYSTEM } from "./histories.ts";
import { violations } from "./provider-rules.ts";

const quoted = (text) => JSON.stringify(text).slice(1, -1);
const textsOf = ({ texts, results }) => [...texts, ...results.map(({ text }) => text)];

/** Each takes { options, input, request, report, previous }, where `previous` is the request sent before. */
export const GUARANTEES = {
  fits({ options: { format, model, tokenizer, budget }, input, request, report }) {
    assert.equal(countTokens(request, { format, model, tokenizer }), report.tokens.after);
    assert.equal(countTokens(input, { format, model, tokenizer }), report.tokens.before);
    assert.ok(report.tokens.after <= budget, `${report.tokens.after} tokens are over ${budget}`);
  },

  valid({ options: { format }, request }) {
    assert.deepEqual(violations(format, request), []);
    assert.doesNotMatch(JSON.stringify(request), /"important"/);
  },

  keepsWhatMatters({ options: { format, pins = [] }, input, request }) {
    const { field, view } = DIALECTS[format];
    const [given, sent, json] = [input[field].map(view), request[field].map(view), JSON.stringify(request)];
    const newest = given.findLast(({ role, texts }) => (role === "user" || role === "tool") && texts.length > 0);
    const rules = given.filter(({ role }) => role === "system").flatMap(({ texts }) => texts);
    for (const text of [SYSTEM, ...rules, ...pins, ...newest.texts])
      assert.ok(json.includes(quoted(text)), `lost ${text.slice(0, 40)}`);
    const newestResults = (views) =>
      views
        .slice(views.findLastIndex(({ role }) => role === "model"))
        .flatMap(({ results }) => results.map(({ id }) => id));
    if (newestResults(given).length > 0) assert.deepEqual(newestResults(sent), newestResults(given));
  },

  cacheStable({ options: { format }, request, report, previous }) {
    const { field } = DIALECTS[format];
    const start = previous && { ...request, [field]: request[field].slice(0, previous[field].length) };
    assert.equal(report.cut, JSON.stringify(start) !== JSON.stringify(previous));
    assert.equal("cutReason" in report, report.cut);
    if (report.cut) assert.match(report.cutReason, /^[a-z]+$/);
  },

  async reversible({ options: { format }, input, request, report }, recall) {
    const { field, view } = DIALECTS[format];
    const refs = new Set(report.entries.map(({ ref }) => ref));
    for (const [ref] of JSON.stringify(request).matchAll(/(?<=ref )e\d+-[a-z]{3}/g)) assert.ok(refs.has(ref), ref);
    const changed = [...report.entries.entries()].filter(([, { fate }]) => fate !== "kept");
    for (const [index, { ref }] of [...changed.slice(0, 1), ...changed.slice(-3)]) {
      const [passage] = await recall(ref);
      assert.deepEqual(passage.entry, input[field][index]);
      for (const text of textsOf(view(input[field][index]))) assert.ok(passage.text.includes(text));
    }
  },

  accountedFor({ options: { format }, input, request, report }) {
    const { field, view } = DIALECTS[format];
    const sent = request[field].flatMap((entry) => textsOf(view(entry))).join("\n");
    const outsideDigest = sent.replace(/<holdall-(digest|note)>.*?<\/holdall-\1>/gs, "");
    assert.equal(report.entries.length, input[field].length);
    for (const [index, { fate, ref }] of report.entries.entries()) {
      const texts = textsOf(view(input[field][index]));
      assert.equal(ref === undefined, fate === "kept");
      if (fate === "kept")
        assert.ok(
          texts.every((text) => outsideDigest.includes(text)),
          `entry ${index} is not whole`,
        );
      if (fate === "dropped") assert.ok(!texts.some((text) => outsideDigest.includes(text)), `entry ${index} was sent`);
    }
    assert.equal(
      Object.values(report.layers).reduce((sum, tokens) => sum + tokens),
      report.tokens.after,
    );
  },
};

export async function checkGuarantees(call, recall) {
  for (const check of Object.values(GUARANTEES)) await check(call, recall);
}
