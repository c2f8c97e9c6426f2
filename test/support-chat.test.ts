// The example product, in Chromium. Set HOLDALL_TEST_SCREENSHOTS to a folder to see its pages.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { listen } from "./chat-server.ts";
import { launchChromium } from "./chromium.ts";
import { STORES, testEngine } from "./engines.ts";
import { has } from "./needs.ts";
import { violations } from "./provider-rules.ts";
import { streamOf } from "./provider-streams.ts";
import { post } from "./proxies.ts";

const soon = (check) => vi.waitFor(check, { timeout: 30_000, interval: 25 });
const chunkOf = (delta, finish_reason) => streamOf([{ choices: [{ index: 0, delta, finish_reason }] }]).chunks[0];

/** What a model would extract: each numbered message that says "I live in …" or "I own …" is a fact. */
function factsIn(prompt) {
  const said = [...prompt.matchAll(/^(\d+)\. .*?\bI (live in|own) ([^.]+)\./gm)];
  return said.map(([, n, verb, what]) => ({
    message: Number(n),
    text: `${verb === "own" ? "Owns" : "Lives in"} ${what}.`,
  }));
}

/** An OpenAI-compatible server. Each answer sends its first word, and then waits for the test to finish it. */
async function modelServer() {
  const calls = [];
  const origin = await listen(async (request, response) => {
    const send = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.url === "/v1/models") return send(200, { data: [{ id: "small" }, { id: "large" }] });
    const body = await json(request);
    const [message] = violations("openai-chat", body);
    if (message) return send(400, { error: { message } });
    if (!body.stream) {
      const content = JSON.stringify({ facts: factsIn(body.messages.at(-1).content) });
      return send(200, { choices: [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }] });
    }
    response.writeHead(200, { "content-type": "text/event-stream" }).write(chunkOf({ content: "Well," }));
    const finish = (rest) => response.end(Buffer.concat([chunkOf({ content: ` ${rest}` }), chunkOf({}, "stop")]));
    calls.push({ model: body.model, sent: JSON.stringify(body.messages), response, finish });
  });
  return { baseURL: `${origin}/v1`, calls };
}

async function start(baseURL, store, port = "0") {
  const flags = ["--base-url", baseURL, "--store", store, "--port", port];
  const child = spawn(process.execPath, ["examples/support-chat/server.mjs", ...flags], { env: {} });
  onTestFinished(() => void child.kill("SIGKILL"));
  const exited = once(child, "close");
  const [greeting] = await Promise.race([once(child.stdout, "data"), once(child.stderr, "data")]);
  expect(String(greeting)).toMatch(/^Open http/);
  return { child, exited, url: new URL(/http\S+/.exec(greeting)[0]) };
}

describe.runIf(has("browser"))("the support chat", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  test.each(Object.keys(STORES))("is used, killed and started again on %s", async (kind) => {
    const [{ baseURL, calls }, store] = [await modelServer(), await STORES[kind]()];
    const engine = await testEngine({ store });
    const memory = engine.memory({ user: "customer" });
    const server = await start(baseURL, store);
    const page = await browser.newPage({ viewport: { width: 1000, height: 640 } });
    onTestFinished(() => page.close());
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => dialog.accept("Leaking kettle"));

    const folder = process.env.HOLDALL_TEST_SCREENSHOTS;
    const shoot = (name) => folder && page.screenshot({ path: join(folder, `${name}.png`) });
    const shows = (selector, texts) =>
      soon(async () => expect(await page.locator(selector).allTextContents()).toEqual(texts));
    const press = (name) => page.locator(`:is(button, a):text-is("${name}"):visible`).last().click();
    const say = (text) => page.fill("#draft", text).then(() => page.press("#draft", "Enter"));
    const firstWordShows = () => page.waitForSelector('#messages li:last-child p:text-is("Well,")');
    async function answer(rest) {
      await firstWordShows();
      calls.at(-1).finish(rest);
      await page.waitForSelector("#messages:not([aria-busy])");
      return calls.at(-1);
    }
    const knows = (texts) =>
      soon(async () => expect((await memory.list()).map(({ text }) => text).sort()).toEqual(texts));

    // The first word shows while the model is still writing. Markup stays text.
    const opening = "I own a <b>K9</b> kettle. It leaks.";
    await page.goto(server.url.href);
    await page.waitForSelector("#thread:not([hidden])");
    await shoot("empty");
    await say(opening);
    await firstWordShows();
    await shoot("streaming");
    await answer("where do you live?");
    await shows("#threads a", [opening]);
    await say("I live in Bergen.");
    await answer("we deliver to Bergen.");
    await knows(["Lives in Bergen.", "Owns a <b>K9</b> kettle."]);

    // An edit takes the old message, its answer and its fact with it.
    await press("Edit");
    await page.fill("#messages textarea", "I live in Oslo.");
    await shoot("editing");
    await press("Save");
    expect((await answer("we deliver to Oslo.")).sent).not.toContain("Bergen");
    await knows(["Lives in Oslo.", "Owns a <b>K9</b> kettle."]);

    await page.selectOption("#model", "large");
    await press("Regenerate");
    const again = await answer("a new one reaches Oslo on Monday.");
    expect([again.model, again.sent.includes("we deliver")]).toEqual(["large", false]);
    await press("Rename");
    await shows("#threads a", ["Leaking kettle"]);
    const thread = [opening, "Well, where do you live?", "I live in Oslo.", "Well, a new one reaches Oslo on Monday."];
    await shows("#messages p", thread);
    await shoot("thread");

    // Stop ends the model's call. Then the process dies during an answer, and neither half is stored.
    await say("Thank you!");
    await firstWordShows();
    await Promise.all([once(calls.at(-1).response, "close"), press("Stop")]);
    await press("Try again");
    await firstWordShows();
    server.child.kill("SIGKILL");
    await Promise.all([server.exited, page.waitForSelector("#error:not([hidden])")]);
    const restarted = await start(baseURL, store, server.url.port);
    await page.reload();
    await shows("#messages p", [...thread, "Thank you!"]);
    await shoot("restarted");
    await press("Try again");
    expect(await answer("you are welcome.")).toMatchObject({ model: "large", sent: calls.at(-2).sent });

    // Another thread knows the user. A message that cannot fit is refused, and goes back into the box.
    await press("New chat");
    await shows("#messages p", []);
    await say("Where is your nearest shop?");
    expect((await answer("in the city centre.")).sent).toContain("Lives in Oslo.");
    await shows("#threads a", ["Where is your nearest shop?", "Leaking kettle"]);
    const tooLong = "and another thing, ".repeat(1000).trim();
    await say(tooLong);
    await soon(async () => expect(await page.inputValue("#draft")).toBe(tooLong));
    expect(await page.textContent("#error")).toMatch(/budget/);
    await shoot("refused");
    await press("Delete");
    await shows("#threads a", ["Leaking kettle"]);

    await press("What we know about you");
    await shows("#fact-list span", ["Lives in Oslo.", "Owns a <b>K9</b> kettle."]);
    await shoot("facts");
    await press("Forget");
    await shows("#fact-list span", ["Lives in Oslo."]);
    const [download] = await Promise.all([page.waitForEvent("download"), press("Export everything")]);
    const exported = JSON.stringify(JSON.parse(readFileSync(await download.path(), "utf8")));
    for (const text of ["Lives in Oslo.", "Leaking kettle", "you are welcome."]) expect(exported).toContain(text);

    // Both lists come a page at a time.
    const numbers = Array.from({ length: 25 }, (_, i) => String(i));
    for (const id of numbers) await engine.session({ user: "customer", id }).update({ title: id });
    const entries = numbers.map((text, i) => ({
      role: i % 2 ? "assistant" : "user",
      content: [{ type: "text", text }],
    }));
    await engine.session({ user: "customer", id: "24" }).append(entries, { format: "ai-sdk" });
    await page.goto(`${server.url.href}?again#24`);
    await shows("#messages p", numbers.slice(5));
    await press("Earlier messages");
    await shows("#messages p", numbers);
    await press("Older chats");
    await shows("#threads a", [...numbers.toReversed(), "Leaking kettle"]);
    await page.setViewportSize({ width: 390, height: 720 });
    await page.emulateMedia({ colorScheme: "dark" });
    await shoot("phone");

    const fromElsewhere = await post(`${server.url.href}api/erase`, {}, { origin: "https://other.example" });
    expect([fromElsewhere.status, (await memory.list()).length]).toEqual([403, 1]);
    await press("What we know about you");
    await press("Erase everything");
    await shows("#threads a, #fact-list li", []);
    expect([await engine.sessions({ user: "customer" }), await memory.list({ history: true })]).toEqual([[], []]);

    restarted.child.kill("SIGINT");
    expect([await restarted.exited, faults]).toEqual([[0, null], ["Failed to fetch"]]);
  });
});
