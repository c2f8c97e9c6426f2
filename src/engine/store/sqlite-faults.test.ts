import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { holdall } from "../../../test/cli.ts";
import { coded, inNewProcess, programArguments, STORES, testEngine } from "../../../test/engines.ts";
import { chat } from "../../../test/histories.ts";
import { openEngine } from "../index.ts";

const CHAT = { user: "u", id: "s", format: "openai-chat", budget: 2000 };
const ENTRIES = chat("openai-chat", 200).messages.slice(1);
const MORE = [{ role: "assistant", content: "More." }];
const onUnix = test.skipIf(process.platform === "win32");

async function filledStore() {
  const store = await STORES.sqlite();
  const engine = await openEngine({ store });
  await engine.session(CHAT).append(ENTRIES);
  await engine.close();
  return store;
}

async function historyIn(store) {
  const engine = await openEngine({ store });
  return engine.session(CHAT).history().finally(engine.close);
}

onUnix("when the disk is full, a write fails with a code, and the acknowledged ones stay", async () => {
  const store = await filledStore();
  const fill = async ({ store, options }, openEngine) => {
    const session = (await openEngine({ store })).session(options);
    for (let written = 0; ; written++) {
      const error = await session.append([{ role: "user", content: "x".repeat(50_000) }]).catch((caught) => caught);
      if (error)
        return console.log(JSON.stringify({ written, code: error.code, readable: (await session.history()).length }));
    }
  };
  // A limit on the size of files makes writes fail as a full disk does, and needs no privileges.
  const limited = [
    "-c",
    'ulimit -f 2048; exec "$@"',
    "sh",
    process.execPath,
    ...programArguments(fill, { store, options: CHAT }),
  ];
  const { written, code, readable } = JSON.parse(execFileSync("sh", limited));
  expect([written > 0, code, readable]).toEqual([true, "STORE_UNAVAILABLE", ENTRIES.length + written]);
  expect(await historyIn(store)).toHaveLength(readable);
});

onUnix("a read-only file can be read, and a write fails with a code", async () => {
  const store = await filledStore();
  chmodSync(store, 0o444);
  chmodSync(dirname(store), 0o777);
  const readAndWrite = async ({ store, options, more }, openEngine) => {
    // Loads SQLite first: root must become nobody for the mode to count.
    await openEngine({ store: ":memory:" });
    if (process.getuid() === 0) process.setuid(65534);
    const session = (await openEngine({ store })).session(options);
    console.log(
      JSON.stringify([(await session.history()).length, await session.append(more).catch(({ code }) => code)]),
    );
  };
  expect(await inNewProcess(readAndWrite, { store, options: CHAT, more: MORE })).toEqual([
    ENTRIES.length,
    "STORE_UNAVAILABLE",
  ]);
});

test("a locked file is waited for, then reported, and reads go on meanwhile", async () => {
  const store = await filledStore();
  const engine = await testEngine({ store });
  const holder = new Database(store).exec("begin exclusive");
  const queued = [1, 2, 3].map(() => engine.session({ ...CHAT, id: "other" }).append(MORE));
  const ends = Promise.allSettled(queued);
  expect(await engine.session(CHAT).history()).toEqual(ENTRIES);
  await expect(queued[0]).rejects.toMatchObject({
    code: "STORE_UNAVAILABLE",
    message: expect.stringContaining("locked"),
  });
  // Had the calls behind it begun a wait of their own, they would outlast the lock and succeed.
  setTimeout(() => holder.close(), 500);
  await engine.session(CHAT).append(MORE);
  expect((await ends).map(({ reason }) => reason?.code)).toEqual(Array(3).fill("STORE_UNAVAILABLE"));
  expect(await engine.session(CHAT).history()).toEqual([...ENTRIES, ...MORE]);
});

test("whichever page of a file is damaged, the history is right or the error is coded", async () => {
  const store = await filledStore();
  const sound = readFileSync(store);
  const outcomes = new Set();
  const damages = (at) => [
    Buffer.from(sound).fill(0, at, at + 4096),
    Buffer.from(sound).fill("#", at + 3000, at + 3040),
    sound.subarray(0, at + 100),
  ];
  for (let at = 0; at < sound.length; at += 4096) {
    for (const bytes of damages(at)) {
      writeFileSync(store, bytes);
      outcomes.add(
        await historyIn(store).then(
          (history) => (JSON.stringify(history) === JSON.stringify(ENTRIES) ? "right" : `wrong at ${at}`),
          ({ code, message }) => code ?? message,
        ),
      );
    }
  }
  expect([...outcomes].sort()).toEqual(["INVALID_STORE", "right"]);
});

test("check finds one changed letter, and a missing entry", async () => {
  const store = await filledStore();
  expect(holdall(["store", "check", "--store", store])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("sound: sessions 1, entries 399"),
  });
  writeFileSync(store, Buffer.from(readFileSync(store, "latin1").replaceAll("Question 77.", "Question 78."), "latin1"));
  await expect(historyIn(store)).rejects.toMatchObject(coded("INVALID_STORE"));
  new Database(store).exec("delete from entries where seq = 9").close();
  const { status, stdout } = holdall(["store", "check", "--store", store, "--json"]);
  expect([status, JSON.parse(stdout).problems]).toEqual([
    1,
    ["entries 1/153: its text does not match its checksum", "entries 1/10: the entry before it is missing"],
  ]);
});
