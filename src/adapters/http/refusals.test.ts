import { describe, expect, test, vi } from "vitest";
import { DIALECTS } from "../../../test/dialects.ts";
import { testEngine } from "../../../test/engines.ts";
import { chat, SYSTEM } from "../../../test/histories.ts";
import { png } from "../../../test/media.ts";
import { imagesIn } from "../../../test/provider-reading.ts";
import { violations } from "../../../test/provider-rules.ts";
import { holdall } from "../fetch.ts";
import { limitsAfter } from "./learned-limits.ts";

const SENT = { after: 2000, bytes: 10e6, media: { count: 120, bytes: 9e6 }, outputLimit: 600 };
const asError = (message) => (message.startsWith("{") ? message : JSON.stringify({ error: { message, code: 400 } }));

test.each([
  ["Input tokens exceed the configured limit of 1000 tokens. Your messages resulted in 4000 tokens.", 400],
  ["This model's maximum context length is 1000 tokens. However, your messages resulted in 4000 tokens.", 400],
  ["prompt is too long: 4000 tokens \\u003e 1000 maximum", 400],
  ["input length and `max_tokens` exceed context limit: 4000 + 600 > 1000", 190],
  ["The input token count (4000) exceeds the maximum number of tokens allowed (1000)", 400],
  [
    "maximum context length is 1000 tokens. However, you requested 4600 tokens (4000 in the messages, 600 in the completion).",
    190,
  ],
  [
    "maximum context length is 1000 tokens. However, you requested 0 output tokens and your prompt contains at least 1001 input tokens",
    800,
  ],
  [
    "'max_tokens' is too large: 600. This model's maximum context length is 1000 tokens and your request has 800 input tokens (600 > 1000 - 800).",
    950,
  ],
  ['{"type":"exceed_context_size_error","n_prompt_tokens":4000,"n_ctx":1000}', 400],
  ["request (4000 tokens) exceeds the available context size (1000 tokens), try increasing it", 400],
  ["This model's maximum prompt length is 1000 but the request contains 4000 tokens.", 400],
  ["the input token count is 4000 but model only supports up to 1000. Reduce the input token count.", 400],
  ["Prompt contains 4000 tokens and 0 draft tokens, too large for model with 1000 maximum context length", 400],
  ["The input (4,000 tokens) is longer than the model's context length (1,000 tokens).", 400],
  ["`inputs` tokens + `max_new_tokens` must be <= 1000. Given: 4000 `inputs` tokens and 600 `max_new_tokens`", 190],
  ["Your request exceeded model token limit: 1000 (requested: 4000)", 400],
  ["Error code: 400 - prompt token count of 4000 exceeds the limit of 1000 for llama-3-8192", 400],
  ["too many tokens: size limit exceeded by 3000 tokens. The limit for this model is 1000 tokens.", 800],
  ["Range of input length should be [1, 1000]", 800],
  ["Your input exceeds the context window of this model.", 1200],
  ["invalid params, context window exceeds limit", 1200],
  ["prompt too long; exceeded max context length by 900 tokens", 1200],
  ["Please reduce the length of the messages or completion.", 1200],
  ["The number of tokens to keep is greater than the context length", 1200],
  ["Input is too long for requested model.", 1200],
  ["Too many input tokens.", 1200],
  ["The conversation is too long for this model.", 1200],
  ["Invalid 'messages': array too long. Expected an array with maximum length 256.", 1200],
  ['{"error":{"code":"context_length_exceeded","message":"Try again."}}', 1200],
])("after a request of 2,000 tokens, %j gives the budget %d", (message, budget) => {
  expect(limitsAfter(asError(message), 400, SENT)).toEqual({ budget });
});

test.each([
  "Rate limit reached on tokens per min: Limit 1000, Requested 4000.",
  "This request requires more credits, or fewer max_tokens. You requested up to 32000 tokens.",
  "Invalid value for 'temperature': must be <= 2.",
  "Invalid 'tools[0].function.name': string too long. Expected a string with maximum length 64.",
  "Invalid 'input[5].call_id': string too long. Expected a string with maximum length 64.",
  "max_tokens is too large: 90000. This model supports at most 16384 completion tokens, whereas you provided 90000.",
  "max_tokens: 90000 > 64000, which is the maximum allowed number of output tokens for claude-haiku-4-5",
  "max_tokens=9000 cannot be greater than max_model_len=8192. Please request fewer output tokens.",
  "`max_tokens` must be greater than `thinking.budget_tokens`.",
  "The number of stop sequences exceeds the limit of 4.",
  "Tool definitions exceed the limit of 8000 tokens.",
  "A maximum of 4 blocks with cache_control may be provided. Found 5.",
  "messages.3.content.0.image.source.base64: image exceeds 5 MB maximum: 5316852 bytes > 5242880 bytes",
  "The cached content is of 900 tokens. The minimum token count to start caching is 1024.",
  "Invalid bearer token.",
  '{"detail":[{"msg":"Field required","input":{"content":"Why does my prompt exceed the context window?"}}]}',
])("a shorter history does not cure %j", (message) => {
  expect(limitsAfter(asError(message), 400, SENT)).toBeUndefined();
});

test.each([
  ["too many images and documents: 120 + 0 > 100", { count: 100 }],
  ["Too much media: 0 document pages + 120 images > 100", { count: 100 }],
  ["request contains 120 images, exceeding the maximum of 50 allowed per request", { count: 50 }],
  ["At most 5 image(s) may be provided in one request.", { count: 5 }],
  ["Too many images in request. Max is 10.", { count: 10 }],
  ["Too many images.", { count: 72 }],
  ["one of the image dimensions exceed max allowed size for many-image requests: 2000 pixels", { count: 20 }],
  ["Request payload size exceeds the limit: 5000000 bytes.", { bytes: 3.6e6 }],
  ["Total image size is 9.5MB, which exceeds the allowed limit of 5.0MB.", { bytes: 3.6e6 }],
  ['{"type":"request_too_large"}', { bytes: 5.4e6 }],
])("%j limits the files to %o", (message, media) => {
  expect(limitsAfter(asError(message), 400, SENT)).toEqual({ media: expect.objectContaining(media) });
});

const PATHS = {
  "openai-chat": "/v1/chat/completions",
  "openai-responses": "/v1/responses",
  anthropic: "/v1/messages",
  gemini: "/v1beta/models/gemini-3-pro:generateContent",
  "bedrock-converse": "/model/anthropic.claude-opus-5/converse",
  ollama: "/api/chat",
};
const post = (fetch, format, body) => fetch(PATHS[format], { method: "POST", body: JSON.stringify(body) });

/** A provider that takes any valid request which `refusalOf` lets through. */
const providerWith = (format, refusalOf) =>
  vi.fn(async (_, { body }) => {
    expect(violations(format, JSON.parse(body))).toEqual([]);
    return refusalOf(body) || Response.json({});
  });

describe.each(Object.keys(PATHS))("in %s", (format) => {
  const dialect = DIALECTS[format];
  /** Each turn has one image, whose height is its number. */
  function withImages(turns) {
    const turn = (n) =>
      JSON.stringify([...(n > 0 ? dialect.step({ text: "Seen." }) : []), ...dialect.user(`Page ${n}.`, true)]).replace(
        png(640, 480),
        png(40, n + 1, 9000),
      );
    return dialect.request(SYSTEM, Array.from({ length: turns }, (_, n) => JSON.parse(turn(n))).flat());
  }
  const tooMany = (body) => imagesIn(body) > 8 && new Response("Too many images. Max is 8.", { status: 400 });
  const tooLarge = (body) => body.length > 100_000 && new Response("<h1>413</h1>", { status: 413 });

  test.each([
    ["number", tooMany, false],
    ["bytes", tooLarge, false],
    ["number, with a session", tooMany, true],
  ])("one refusal of the images' %s drops the oldest, in rare cuts", async (_, refusalOf, hasSession) => {
    const session = hasSession ? (await testEngine()).session({ user: "u", id: "s" }) : undefined;
    const provider = providerWith(format, refusalOf);
    const reasons = [];
    const onReport = ({ cutReason }) => cutReason && reasons.push(cutReason);
    const fetch = holdall({ budget: 100_000, session, onReport, fetch: provider });
    for (let turns = 8; turns <= 18; turns++) {
      expect((await post(fetch, format, withImages(turns))).status).toBe(200);
      expect(provider.mock.lastCall[1].body).toContain(png(40, turns, 9000));
    }
    const { body } = provider.mock.lastCall[1];
    expect([provider.mock.calls.length, body.includes(png(40, 1, 9000)), body.includes("Page 1.")]).toEqual([
      12,
      false,
      true,
    ]);
    expect([[...new Set(reasons)], reasons.length <= 4]).toEqual([["media"], true]);
  });
});

test("a body of text that is too many bytes is sent again with less history", async () => {
  const provider = providerWith("openai-chat", (body) => body.length > 20_000 && new Response("", { status: 413 }));
  const reply = await post(holdall({ fetch: provider }), "openai-chat", chat("openai-chat", 100));
  expect([reply.status, provider.mock.calls.length > 1]).toEqual([200, true]);
});

test("a refusal of the newest message's own images is passed on", async () => {
  const format = "openai-chat";
  const provider = providerWith(format, () => new Response("At most 0 image(s) may be provided.", { status: 400 }));
  const request = DIALECTS[format].request(SYSTEM, DIALECTS[format].user("Look.", true));
  const reply = await post(holdall({ fetch: provider }), format, request);
  expect([await reply.text(), provider.mock.calls.length]).toEqual(["At most 0 image(s) may be provided.", 1]);
});

test("a limit that was learned outranks the model's entry in budgets", async () => {
  const provider = providerWith(
    "openai-chat",
    (body) => body.length > 20_000 && new Response("The prompt is too long.", { status: 400 }),
  );
  const fetch = holdall({ budgets: { "gpt-4o": 50_000 }, fetch: provider });
  expect((await post(fetch, "openai-chat", chat("openai-chat", 100))).status).toBe(200);
});
