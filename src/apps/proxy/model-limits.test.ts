import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { listen } from "../../../test/chat-server.ts";
import { DIALECTS } from "../../../test/dialects.ts";
import { chat } from "../../../test/histories.ts";
import { imagesIn, tokensRead } from "../../../test/provider-reading.ts";
import { post, serve } from "../../../test/proxies.ts";

test("the proxy gives each model its budget, learns a limit of images, and warns of a server that cuts prompts", async () => {
  const format = "openai-chat";
  const upstream = await listen(async (request, response) => {
    const body = await text(request);
    if (imagesIn(body) > 4) return response.writeHead(400).end("Too many images in request. Max is 4.");
    const tokens = tokensRead(format, JSON.parse(body));
    response.end(
      JSON.stringify({ usage: { prompt_tokens: body.includes('"local"') ? Math.min(tokens, 1024) : tokens } }),
    );
  });
  const flags = ["--budget", "9k", "--budgets", "gpt-4o=2,000,llama3:8b=3k", "--budgets", "gpt-5=4k"];
  const { origin } = await serve(upstream, flags);
  const send = (model, request) => post(`${origin}/v1/chat/completions`, { ...request, model });

  for (const [model, budget] of Object.entries({ "gpt-4o": 2000, "llama3:8b": 3000, "gpt-5": 4000, o3: 9000 })) {
    const after = Number((await send(model, chat(format, 150))).headers["holdall-tokens-after"]);
    expect(after > budget * 0.45 && after <= budget, `${after} tokens for ${model}`).toBe(true);
  }

  const { user, step } = DIALECTS[format];
  const turns = Array.from({ length: 6 }, () => [...step({ text: "Next?" }), ...user("Look.", true)]);
  const { status, headers } = await send("o3", { messages: turns.flat().slice(1) });
  expect([status, headers["holdall-retries"]]).toEqual([200, "1"]);

  await send("local", chat(format, 40));
  expect((await send("local", chat(format, 41))).headers["holdall-warnings"]).toBe("USAGE_MISMATCH");
});
