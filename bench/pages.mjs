// What a page of history or of sessions costs, among 100 and among 10,000. Usage: node bench/pages.mjs [STORE]
import { openEngine } from "../dist/engine/index.js";
import { median, millisecondsAsync, ratio, withStore } from "./harness/measure.mjs";

const [FEW, MANY] = [100, 10_000];
const LIMIT = 20;
const RUNS = 201;

const userOf = (size) => `bench-pages-${size}`;
const threadOf = (engine, size) => engine.session({ user: userOf(size), id: "thread", format: "openai-chat" });
const message = (_, i) => ({
  role: i % 2 ? "assistant" : "user",
  content: `Message ${i}. ${"Some words. ".repeat(20)}`,
});

/** One user gets a thread of `size` messages, and `size` sessions with titles. */
async function fill(engine, size) {
  await threadOf(engine, size).append(Array.from({ length: size }, message));
  for (let i = 1; i < size; i++)
    await engine.session({ user: userOf(size), id: `s${i}` }).update({ title: `Chat ${i}` });
}

const PAGES = {
  "the newest messages": (engine, size) => threadOf(engine, size).history({ limit: LIMIT }),
  "messages from the middle": (engine, size) => threadOf(engine, size).history({ limit: LIMIT, before: size / 2 }),
  "the latest sessions": (engine, size) => engine.sessions({ user: userOf(size), limit: LIMIT }),
  "sessions from the middle": (engine, size) =>
    engine.sessions({ user: userOf(size), limit: LIMIT, before: `s${size / 2}` }),
};

/** The two sizes take turns, so that other work on the machine slows both alike. */
async function compare(name, runs, timeOf) {
  const [few, many] = [[], []];
  for (let run = 0; run < runs; run++) {
    few.push(await timeOf(FEW));
    many.push(await timeOf(MANY));
  }
  const times = [few, many].map((each) => `${median(each).toFixed(2)} ms`).join(" and ");
  console.log(`${name}, among ${MANY} / among ${FEW}: ${ratio(median(many), median(few))} (${times})`);
}

await withStore(process.argv[2], async (store) => {
  const writer = await openEngine({ store });
  for (const size of [FEW, MANY]) await fill(writer, size);

  // Another engine reads, since the one that wrote has the sessions in its memory.
  const reader = await openEngine({ store });
  for (const [name, page] of Object.entries(PAGES))
    await compare(name, RUNS, (size) => millisecondsAsync(() => page(reader, size)));
  await reader.close();

  await compare("the first page that a new engine reads", 21, async (size) => {
    const engine = await openEngine({ store });
    const time = await millisecondsAsync(() => threadOf(engine, size).history({ limit: LIMIT }));
    await engine.close();
    return time;
  });

  for (const size of [FEW, MANY]) await writer.memory({ user: userOf(size) }).erase();
  await writer.close();
});
