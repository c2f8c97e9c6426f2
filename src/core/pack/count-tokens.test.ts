import fc from "fast-check";
import { countTokens as cl100k } from "gpt-tokenizer/encoding/cl100k_base";
import { countTokens as o200k } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { chat, prose } from "../../../test/histories.ts";
import { pdf, png, wav } from "../../../test/media.ts";
import { countTokens, pack } from "../index.ts";

const AS_TEXT = { disallowedSpecial: new Set() };
const CHAT = { format: "openai-chat", model: "gpt-4o" };
const textTokens = (content, model = CHAT.model) => countTokens([{ role: "user", content }], { ...CHAT, model }) - 7;

/** What one more part adds to a user message. */
function costOf(part, options) {
  const field = options.format === "gemini" ? "parts" : "content";
  const message = (parts) => [{ role: "user", [field]: parts }];
  const { report } = pack(message([part]), { ...options, budget: 1e7 });
  const unknown = report.warnings.some(({ code }) => code === "UNKNOWN_COST");
  return { tokens: report.tokens.before - countTokens(message([]), options), unknown };
}

test.each([
  ["gpt-4o", o200k],
  ["gpt-4-turbo", cl100k],
  ["gpt-35-turbo", cl100k],
])("for %s, text costs exactly what its vocabulary says", (model, exact) => {
  const unit = fc.constantFrom(
    ..." \n\r\t/.'sA1éя注のệ😀\u00a0\u1680\u2003\u3000\u0085\ufeff\x7f",
    ...["  ", "word", "<|endoftext|>", "\n\n", "'ll", "\ud83d"],
  );
  const isExact = fc.property(
    fc.string({ unit, maxLength: 60, size: "max" }),
    (text) => textTokens(text, model) === exact(text.toWellFormed(), AS_TEXT),
  );
  fc.assert(isExact, { seed: 1, numRuns: 1000 });
  // After much text, a process counts word by word.
  textTokens("word ".repeat(100_000), model);
  fc.assert(isExact, { seed: 2, numRuns: 3000 });
});

test.each([
  ["gpt-4o", o200k],
  ["gpt-4-turbo", cl100k],
])("for %s, a long text costs the same after one that it holds, or all but holds", (model, exact) => {
  const edge = fc.string({ unit: fc.constantFrom(..." \n\t'sa1é😀", "word "), maxLength: 8 });
  const isExact = fc.property(edge, edge, edge, edge, edge, (a, b, c, d, inside) => {
    const textOf = (before, between, after) => `${before}${prose(1, 500)}${between}${prose(2, 500)}${after}`;
    const texts = [textOf(a, "", b), textOf(c + a, "", b + d), textOf(c, "", d), textOf(c, inside, d)];
    return texts.every((text) => text.length > 4000 && textTokens(text, model) === exact(text));
  });
  fc.assert(isExact, { seed: 1, numRuns: 40 });
});

test("very long unbroken runs are counted", () => {
  expect(textTokens("a".repeat(400_000))).toBe(50 * o200k("a".repeat(8000)));
  expect(textTokens("注文".repeat(500_000))).toBe(500_000);
});

const schema = { type: "object", properties: { answer: { type: "string", description: prose(1, 200) } } };
test.each([
  ["openai-chat", { response_format: { type: "json_schema", json_schema: { name: "a", schema } } }],
  ["openai-responses", { text: { format: { type: "json_schema", name: "a", schema } } }],
  ["anthropic", { output_config: { format: { type: "json_schema", schema } } }],
  ["gemini", { generation_config: { response_json_schema: schema } }],
  ["ai-sdk", { responseFormat: { type: "json", schema } }],
])("an output schema is counted in %s", (format, fields) => {
  expect(countTokens({ ...chat(format, 1), ...fields }, { format })).toBeGreaterThan(
    countTokens(chat(format, 1), { format }) + 200,
  );
});

test.each([
  ["claude-sonnet-4-5", 200, 200, 64],
  ["claude-sonnet-4-5", 1000, 1000, 1296],
  ["claude-sonnet-4-5", 1920, 1080, 1560],
  ["claude-opus-4-7", 1920, 1080, 2691],
  ["claude-opus-4-7", 3840, 2160, 4784],
])("on %s an image of %d by %d costs the documented %d, whatever its bytes", (model, width, height, tokens) => {
  const part = { type: "image", source: { type: "base64", data: png(width, height, 1_000_000) } };
  expect(costOf(part, { format: "anthropic", model })).toEqual({ tokens, unknown: false });
});

test("OpenAI images cost by tiles, and one that cannot be seen costs the most", () => {
  const image = (url, detail) => costOf({ type: "image_url", image_url: { url, detail } }, CHAT);
  expect(image(`data:image/png;base64,${png(1024, 1024)}`)).toEqual({ tokens: 765, unknown: false });
  expect(image("https://example.com/a.png", "low")).toEqual({ tokens: 85, unknown: false });
  for (const url of [
    "https://example.com/a.png",
    "data:image/png;base64,damaged!",
    `data:image/png;base64,${png(0, 0)}`,
  ])
    expect(image(url)).toEqual({ tokens: 1445, unknown: true });
});

test("PDFs cost by their pages, and audio by its length", () => {
  const file = (mimeType, data) =>
    costOf({ inlineData: { mimeType, data } }, { format: "gemini", model: "gemini-2.5-pro" });
  expect(file("application/pdf", pdf(3))).toEqual({ tokens: 3900, unknown: true });
  expect(file("application/pdf", pdf(7, true)).tokens).toBe(9100);
  expect(file("audio/wav", wav(10))).toEqual({ tokens: 320, unknown: false });
});

test("a count is marked as estimated unless the tokenizer is the model's or the caller's", () => {
  const estimated = (options) =>
    pack(chat("openai-chat", 2), { ...CHAT, budget: 999, ...options }).report.tokens.estimated;
  expect([{}, { model: "llama3" }, { model: "llama3", tokenizer: (text) => text.length }].map(estimated)).toEqual([
    false,
    true,
    false,
  ]);
});
