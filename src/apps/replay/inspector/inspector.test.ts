import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../../../../test/chromium.ts";
import { holdall, scratchFolder } from "../../../../test/cli.ts";
import { DIALECTS } from "../../../../test/dialects.ts";
import { has } from "../../../../test/needs.ts";
import { namedAgain } from "../../../../test/orders.ts";
import { pack } from "../../../core/index.ts";
import { readRecording } from "../recording.ts";

const { user, step, request: requestOf } = DIALECTS["openai-chat"];
const read = (n, result, name = "read") => step({ calls: [{ id: `c${n}`, name, args: { path: `f${n}.ts` }, result }] });
const dump = (n, words) => `Head ${n}. ${"plain words ".repeat(words / 2)}Tail ${n}.`;

/** The second result holds an id, and the last call uses it. */
const run = (steps, words) =>
  requestOf("Be careful.", [
    ...user("Fix the build."),
    ...Array.from({ length: steps }, (_, n) => read(n, `${n === 1 ? "BLD-7731 " : ""}${dump(n, words)}`)).flat(),
    ...step({ calls: [{ id: "last", name: "retry", args: { build: "BLD-7731" }, result: "ok" }] }),
  ]);

describe.runIf(has("browser"))("in Chromium", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  /** Opens the page with no network. Any fault, dialog or request fails the test. */
  async function inspect(files, budgets) {
    const folder = scratchFolder();
    for (const [name, request] of Object.entries(files)) writeFileSync(join(folder, name), JSON.stringify(request));
    const file = join(folder, "replay.html");
    const { stdout } = holdall(["replay", folder, "--budget", budgets, "--html", file]);
    const page = await browser.newPage({ offline: true });
    const faults = [];
    page.on("pageerror", (error) => faults.push(error));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("dialog", (dialog) => faults.push(dialog.message()));
    page.on("request", (request) => request.isNavigationRequest() || faults.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(pathToFileURL(file).href);
    const pick = async (call) => {
      await page.fill("#call-number", String(call));
      await page.keyboard.press("Enter");
    };
    return { page, stdout, pick, text: (selector) => page.locator(selector).innerText() };
  }

  async function openAll(page) {
    const closed = page.locator("#entries details:not([open]) > summary");
    while ((await closed.count()) > 0) {
      await closed.evaluateAll((summaries) => summaries.map((summary) => summary.click()));
      await page.waitForFunction(() => !document.querySelector("#entries details[open] > summary:only-child"));
    }
  }

  /** The share of a chart that is painted in a colour of the theme. */
  const painted = (page, id, name) =>
    page.evaluate(
      ([id, name]) => {
        const canvas = document.getElementById(id);
        const hex = getComputedStyle(document.body).getPropertyValue(`--${name}`).slice(1);
        const wanted = hex.match(/../g).map((digits) => Number.parseInt(digits, 16));
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        let count = 0;
        for (let i = 0; i < data.length; i += 4) count += wanted.every((value, j) => data[i + j] === value);
        return count / (data.length / 4);
      },
      [id, name],
    );

  test("a call shows each fate, the digest and why it is a cut, as pack has them", async () => {
    const request = run(40, 300);
    const { page, stdout, pick, text } = await inspect({ "run.json": request }, "4k,6k");
    const cells = (lines) => lines.map((line) => line.trim().split(/\t| {2,}/));
    expect(cells((await text("#totals")).split("\n"))).toEqual(cells(stdout.split("\n").slice(2, 11)));

    const call = Number(await page.inputValue("#call-number"));
    const packed = pack(
      { ...request, messages: request.messages.slice(0, 2 * call) },
      { format: "openai-chat", budget: 4000 },
    );
    expect(packed.report.cut).toBe(true);
    expect(await text("#call-summary")).toMatch(
      new RegExp(
        `: ${packed.report.tokens.after.toLocaleString("en-US")} tokens.*end of entry 1, where the digest is rewritten.*over the budget`,
        "s",
      ),
    );
    await openAll(page);
    const rows = await page.locator("#entries summary").allTextContents();
    const fates = rows.flatMap((row) => /^(\D+)\d+ · /.exec(row)?.[1] ?? []);
    expect(fates).toEqual(packed.report.entries.map(({ fate }) => fate));
    const blocks = await page.locator("#entries pre").allTextContents();
    expect(packed.request.messages[1].content).toContain(blocks.find((block) => block.startsWith("<holdall-digest>")));

    await pick(call + 1);
    expect(await text("#call-summary")).toContain(`It extends call ${call}`);
    await page.selectOption("#policy", "selective preservation");
    expect(await text("#call-summary")).toMatch(/at entry \d+, which is dropped/);
  });

  test("a shortened entry shows the original behind its stub", async () => {
    const original = dump(0, 6000);
    const { page, pick } = await inspect(
      { "run.json": requestOf("Be careful.", [...user("Go."), ...read(0, original)]) },
      "4k",
    );
    await pick(2);
    await openAll(page);
    const blocks = await page.locator("#entries pre").allTextContents();
    expect(blocks[blocks.findIndex((block) => block.includes("left out, ref e2-")) + 1]).toBe(original);
  });

  test("a call shows what came back, and a search finds it there", async () => {
    const [format, request] = ["openai-chat", namedAgain("openai-chat", 4)];
    const { page, pick, text } = await inspect({ "run.json": request }, "2500");
    const newest = readRecording(request, { format }).calls.map(
      ({ length }) =>
        pack({ ...request, messages: request.messages.slice(0, length) }, { format, budget: 2500 }).request.messages.at(
          -1,
        ).content,
    );
    const call = newest.findIndex((content) => content.includes("<holdall-note>"));
    await pick(call + 1);
    const note = await page.locator("#entries details:has(> summary .returned) pre").textContent();
    expect(note).toBe(/<holdall-note>.*<\/holdall-note>/s.exec(newest[call])[0]);
    await page.fill("input[type=search]", /TRK-\w+/.exec(note)[0]);
    await page.keyboard.press("Enter");
    await expect.poll(() => text("body")).toMatch(/At call \d+ it is visible\./);
  });

  test("by keyboard alone: step through cuts, find an unserved action, and see when its value left", async () => {
    const { page, text } = await inspect({ "run.json": run(40, 300) }, "4k");
    async function tabTo(selector, key = "Tab") {
      for (
        let presses = 0;
        !(await page.locator(selector).evaluate((it) => it === document.activeElement));
        presses++
      ) {
        expect(presses).toBeLessThan(40);
        await page.keyboard.press(key);
      }
    }
    await tabTo("#policy");
    await page.keyboard.press("ArrowUp");
    await tabTo("#call-slider");
    await page.keyboard.press("Home");
    expect(await text("#call-summary")).toContain("first call");
    await tabTo("#next-cut");
    await page.keyboard.press("Enter");
    const firstCut = Number(await page.inputValue("#call-number"));
    await tabTo("#next-unbacked");
    await page.keyboard.press("Space");
    expect(await text("#call-summary")).toContain("not visible: BLD-7731");
    await tabTo("#call-summary button");
    await page.keyboard.press("Enter");
    expect(await text("#search-summary")).toContain(`Visible from call 3. It left the window at call ${firstCut + 1}.`);

    await tabTo("#policy", "Shift+Tab");
    await page.keyboard.press("ArrowDown");
    expect(await text("#search-summary")).toMatch(
      /From call \d+ to call 41 it is only in the digest\. It is still there/,
    );
    await tabTo("#entries > details:nth-child(2) > summary");
    await page.keyboard.press("Enter");
    await page.locator("#entries > details:nth-child(2) pre").waitFor();
  });

  test("search and served agree that a longer id does not show a value, and the jump to it wraps round", async () => {
    const request = run(40, 300);
    request.messages.at(-3).content += " BLD-77310 bld-7731";
    request.messages.push(...read(41, "ok"));
    const { page, pick, text } = await inspect({ "run.json": request }, "4k");
    await page.selectOption("#policy", "sliding window");
    await pick(43);
    await page.click("#next-unbacked");
    await page.click("#call-summary button");
    expect(await text("#search-results")).toContain("At call 41 it is not visible");
  });

  test("a call says which record and how many quoted lines it lacked, and the jump stops at each", async () => {
    const request = run(40, 300);
    const code = "  const total = count + limit;\n  return Math.round(total);";
    request.messages[5].content = JSON.stringify({ build: "BLD-7731", state: "failed", code });
    request.messages.at(-3).content += " BLD-7731";
    request.messages.push(...step({ calls: [{ id: "edit", name: "edit", args: { old: code }, result: "ok" }] }));
    const { page, pick, text } = await inspect({ "run.json": request }, "4k");
    await page.selectOption("#policy", "sliding window");
    await pick(1);
    await page.click("#next-unbacked");
    expect(await text("#call-summary")).toMatch(/^Call 41:.*lacked the record of BLD-7731$/s);
    await page.click("#next-unbacked");
    expect(await text("#call-summary")).toMatch(/^Call 42:.*lacked 2 quoted lines of 2/s);
    await page.selectOption("#policy", "send everything");
    expect(await text("#call-summary")).toMatch(/was backed.*2 quoted lines/);
  });

  test("the charts are drawn in light and in dark, and a click picks a call", async () => {
    const { page } = await inspect({ "run.json": run(40, 300) }, "4k");
    const backgrounds = new Set();
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      await expect.poll(() => painted(page, "tokens-chart", "blue")).toBeGreaterThan(0.1);
      for (const colour of ["pink", "green"])
        expect(await painted(page, "tokens-chart", colour)).toBeGreaterThan(0.005);
      for (const colour of ["accent", "grey"]) expect(await painted(page, "cost-chart", colour)).toBeGreaterThan(0);
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    }
    expect(backgrounds.size).toBe(2);
    await page.click("#tokens-chart");
    await expect.poll(async () => Math.abs((await page.inputValue("#call-number")) - 20)).toBeLessThan(3);
  });

  test("markup in a conversation, a tool, a model or a file's name stays text", async () => {
    const markup = `</script><!-- <script>alert(1)</script><img src=x onerror=alert(2)> $& \u2028\ud800`;
    const entries = [...user(markup), ...Array.from({ length: 20 }, (_, n) => read(n, markup + dump(n, 300), markup))];
    const request = { ...requestOf(markup, entries.flat()), model: markup };
    const { page, text } = await inspect({ "a.json": run(2, 10), "b<img src=x>.json": request }, "3k");
    await page.selectOption("#conversation", { index: 1 });
    await page.fill("#search", "<img src=x onerror=alert(2)> $&");
    await openAll(page);
    expect(await text("#search-summary")).toContain("Visible from call 1.");
    expect(
      await page.locator("#entries pre").evaluateAll((blocks) => blocks.map((it) => JSON.stringify(it.textContent))),
    ).toContain(JSON.stringify(markup));
    expect(await text("#conversation")).toContain("b<img src=x>.json");
    expect(await text("#cost-title")).toContain("no price is known");
    expect(await page.locator("img, script:not([type])").count()).toBe(1);
  });

  test("at 20,000 entries the page stays small, and any entry can be reached", async () => {
    const { page, pick, text } = await inspect({ "run.json": run(10_000, 40) }, "128k");
    await pick(9999);
    await page.fill("#search", "plain");
    expect(await text("#search-results")).toContain("9,998 entries hold it");
    await page.uncheck("#zoom");
    expect(await painted(page, "tokens-chart", "blue")).toBeGreaterThan(0.1);
    expect(await page.locator("body *").count()).toBeLessThan(1500);
    const entries = page.locator("#entries");
    for (const label of [/^dropped\d\d,\d+ entries/, /^entries 5002 to 6001/, /^entries 5502 to 5601/, /^dropped5555 /])
      await entries.locator("summary", { hasText: label }).click();
    await entries.locator("pre", { hasText: "Tail 2776." }).waitFor();
  });
});
