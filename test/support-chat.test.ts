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
import { QUICK_START } from "./machine.ts";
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
async function modelServer(extraction = {}) {
  const calls = [];
  const origin = await listen(async (request, response) => {
    const send = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.url === "/v1/models") return send(200, { data: [{ id: "small" }, { id: "large" }] });
    const body = await json(request);
    const [message] = violations("openai-chat", body);
    if (message) return send(400, { error: { message } });
    if (!body.stream) {
      await extraction.held;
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
  const child = spawn(process.execPath, ["examples/support-chat/server.mjs", ...flags], {
    env: { NODE_OPTIONS: QUICK_START },
  });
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

  async function open(kind = "sqlite") {
    const extraction = {};
    const [{ baseURL, calls }, store] = [await modelServer(extraction), await STORES[kind]()];
    const engine = await testEngine({ store });
    const memory = engine.memory({ user: "customer" });
    const server = await start(baseURL, store);
    const context = await browser.newContext({ viewport: { width: 1000, height: 640 } });
    onTestFinished(() => context.close());
    const page = await context.newPage();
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

    await page.goto(server.url.href);
    await page.waitForSelector("#thread:not([hidden])");
    const hasFocus = (selector) => page.waitForSelector(`${selector}:focus`);
    const user = { shoot, shows, press, say, firstWordShows, answer, knows, hasFocus };
    return { baseURL, calls, extraction, store, engine, memory, server, page, faults, ...user };
  }

  test.each(Object.keys(STORES))("is used, killed and started again on %s", async (kind) => {
    const { baseURL, calls, store, engine, memory, server, page, faults, ...user } = await open(kind);
    const { shoot, shows, press, say, firstWordShows, answer, knows } = user;

    // The first word shows while the model is still writing. Markup stays text.
    const opening = "I own a <b>K9</b> kettle. It leaks.";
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
    await user.hasFocus("#draft");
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
    expect(await page.textContent("#error")).toBe("That message is too long. Please shorten it.");
    await shoot("refused");
    await press("Delete");
    await press("Delete chat");
    await shows("#threads a", ["Leaking kettle"]);
    await say(tooLong);
    await soon(async () => expect(await page.inputValue("#draft")).toBe(tooLong));
    await shows("#threads a, #title", ["Leaking kettle", "New chat"]);

    await press("What we know about you");
    await shows("#fact-list span", ["Lives in Oslo.", "Owns a <b>K9</b> kettle."]);
    await shoot("facts");
    await press("Forget");
    await shows("#fact-list span", ["Lives in Oslo."]);
    await user.hasFocus("#fact-list button");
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
    await user.hasFocus('#threads a:text-is("4")');
    await press("Rename");
    await shows("#threads a", ["Leaking kettle", ...numbers.toReversed().slice(1), "Leaking kettle"]);
    await page.setViewportSize({ width: 375, height: 720 });
    await page.emulateMedia({ colorScheme: "dark" });
    await shoot("phone");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);

    const fromElsewhere = await post(`${server.url.href}api/erase`, {}, { origin: "https://other.example" });
    expect([fromElsewhere.status, (await memory.list()).length]).toEqual([403, 1]);
    await press("What we know about you");
    await press("Erase everything");
    await shows("#threads a, #fact-list li", []);
    expect([await engine.sessions({ user: "customer" }), await memory.list({ history: true })]).toEqual([[], []]);

    restarted.child.kill("SIGINT");
    expect([await restarted.exited, faults]).toEqual([[0, null], ["The chat cannot be reached. Please try again."]]);
  });

  test("survives a dropped connection, edits a first message, steps between versions, and forgets with a chat", async () => {
    const { calls, extraction, page, faults, shoot, shows, press, say, firstWordShows, answer, knows, hasFocus } =
      await open();
    await page.fill("#draft", "I live in Lyon.");
    await page.dblclick("#send");
    await firstWordShows();
    calls[0].response.destroy();
    await shows("#error", ["Sorry, the answer broke off."]);
    await page.waitForSelector("#unanswered:visible");
    await shoot("dropped");

    let release;
    extraction.held = new Promise((resolve) => (release = resolve));
    await press("Try again");
    await answer("hello.");
    await say("I own a K9.");
    await answer("good.");
    await press("What we know about you");
    await page.waitForSelector("#reading:visible");
    release();
    await soon(async () => expect(await page.locator("#fact-list li").count()).toBe(2));
    await page.goBack();

    const thread = ["I live in Lyon.", "Well, hello.", "I own a K9.", "Well, good."];
    const first = (name) => page.locator(`#messages button:text-is("${name}")`).first().click();
    await shows("#messages p", thread);
    for (const end of [() => press("Stop"), () => calls.at(-1).response.destroy()]) {
      await first("Regenerate");
      await firstWordShows();
      await end();
      await shows("#messages p", thread);
    }
    await press("Try again");
    await answer("hi.");
    await shows(".versions:visible span", ["2 of 2"]);
    await knows(["Lives in Lyon."]);
    await shoot("versions");
    await page.getByRole("button", { name: "Previous version" }).click();
    await shows("#messages p", thread);
    await hasFocus(".versions button");
    await knows(["Lives in Lyon.", "Owns a K9."]);

    await first("Edit");
    await page.fill("#messages textarea", "My kettle is broken");
    await press("Save");
    await answer("sorry.");
    await shows("#threads a, #title", ["My kettle is broken", "My kettle is broken"]);
    await knows([]);
    await page.getByRole("button", { name: "Previous version" }).click();
    await shows("#threads a, #messages p", ["I live in Lyon.", "I live in Lyon.", "Well, hi."]);
    await knows(["Lives in Lyon."]);

    await press("Delete");
    await page.check("#with-facts");
    await shoot("deleting");
    await press("Delete chat");
    await knows([]);
    expect(faults).toEqual([]);
  });

  test("loses nothing to a reload, a second tab or a change of thread, and keeps the reader's place", async () => {
    const { calls, engine, page, faults, shoot, shows, press, say, firstWordShows, answer } = await open();
    await say("One.");
    await firstWordShows();
    await page.fill("#draft", "Half a thought");
    await press("New chat");
    await shows("#messages p", []);
    expect(await page.inputValue("#draft")).toBe("");
    await press("One.");
    await page.waitForSelector("#stop:visible");
    await page.press("#draft", "Enter");
    await shoot("reopened");
    expect([await page.isVisible("#unanswered"), await page.inputValue("#draft")]).toEqual([false, "Half a thought"]);
    calls[0].finish("one.");
    await shows("#messages p", ["One.", "Well, one."]);

    // A reload loses no answer, and does not show the one that is being replaced.
    await press("Regenerate");
    await firstWordShows();
    await page.reload();
    await shows("#messages p", ["One.", ""]);
    calls[1].finish("once more.");
    await shows("#messages p", ["One.", "Well, once more."]);

    const stale = await page.context().newPage();
    await stale.goto(page.url());
    await stale.waitForSelector('button:text-is("Regenerate")');
    await say("Two.");
    await answer("two.");
    await stale.click('button:text-is("Regenerate")');
    await stale.waitForSelector('#messages p:text-is("Well, two.")');
    expect([await stale.textContent("#error"), calls.length]).toEqual([expect.stringContaining("another tab"), 3]);

    const texts = Array.from({ length: 70 }, (_, i) => `Message ${i}`);
    const entries = texts.map((text, i) => ({ role: i % 2 ? "assistant" : "user", content: [{ type: "text", text }] }));
    await engine.session({ user: "customer", id: "long", format: "ai-sdk" }).append(entries);
    await page.evaluate(() => location.assign("#long"));
    await shows("#messages p", texts.slice(50));
    await page.locator("#older-messages").scrollIntoViewIfNeeded();
    const top = async () => Math.round((await page.locator('[data-index="50"]').boundingBox()).y);
    const before = await top();
    await page.dblclick("#older-messages");
    await shows("#messages p", texts.slice(30));
    expect(Math.abs((await top()) - before)).toBeLessThan(2);
    await say("Three.");
    await answer("three.");
    await shows("#messages p", [...texts.slice(30), "Three.", "Well, three."]);
    expect(faults).toEqual([]);
  });
});
