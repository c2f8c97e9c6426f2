import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "better-sqlite3";
import { expect, test, vi } from "vitest";
import { scratchFolder } from "../../../test/cli.ts";
import { coded, inNewProcess, STORES, scriptedLlm, testEngine } from "../../../test/engines.ts";
import { chat } from "../../../test/histories.ts";
import { openEngine } from "../index.ts";
import { MIGRATIONS, migrate } from "./migrations.ts";
import { openSqlite } from "./sqlite.ts";

const CHAT = { user: "u", id: "s", format: "openai-chat", budget: 2000 };
const HELLO = [{ role: "user", content: "Hello." }];
const filesBeside = (path) => readdirSync(dirname(path)).map((name) => join(dirname(path), name));

function execute(path, statement) {
  const database = new Database(path);
  database.exec(statement);
  database.close();
}

async function storeWithSession() {
  const store = await STORES.sqlite();
  const engine = await openEngine({ store });
  await engine.session(CHAT).append(HELLO);
  await engine.close();
  return store;
}

test("with no arguments the store is ~/.holdall/holdall.db, private to its owner", async ({ onTestFinished }) => {
  const home = scratchFolder();
  vi.stubEnv("HOME", home).stubEnv("USERPROFILE", home).stubEnv("HOLDALL_STORE", "");
  onTestFinished(() => vi.unstubAllEnvs());
  await (await testEngine({ store: undefined })).session(CHAT).append(HELLO);
  const files = filesBeside(join(home, ".holdall", "holdall.db"));
  expect(files).toContain(join(home, ".holdall", "holdall.db"));
  if (process.platform !== "win32")
    expect([dirname(files[0]), ...files].map((path) => statSync(path).mode & 0o777)).toEqual([
      0o700, 0o600, 0o600, 0o600,
    ]);
});

test.each([
  ["text", "INVALID_STORE", (path) => writeFileSync(path, "My notes, which are no database.\n".repeat(9))],
  ["one byte", "INVALID_STORE", (path) => writeFileSync(path, "x")],
  ["another program's database", "INVALID_STORE", (path) => execute(path, "create table sessions (id)")],
  [
    "a newer release's store",
    "STORE_TOO_NEW",
    async (path) => {
      await (await openEngine({ store: path })).close();
      execute(path, "update meta set value = 99");
    },
  ],
])("a file that is %s is refused untouched", async (_, code, make) => {
  const store = await STORES.sqlite();
  await make(store);
  const bytes = readFileSync(store);
  await expect(openEngine({ store })).rejects.toMatchObject(coded(code));
  expect([filesBeside(store), readFileSync(store).equals(bytes)]).toEqual([[store], true]);
});

test("a folder is refused with a coded error", async () => {
  await expect(openEngine({ store: scratchFolder() })).rejects.toMatchObject(coded("STORE_UNAVAILABLE"));
});

test("a migration runs once, and one that fails changes nothing", async () => {
  const store = await storeWithSession();
  const driver = await openSqlite(store);
  const addTable = vi.fn((db) => db.schema.createTable("later").addColumn("id", "text").execute());
  await expect(migrate(driver, [...MIGRATIONS, addTable, () => Promise.reject(new Error("fault"))])).rejects.toThrow(
    "fault",
  );
  expect(await (await testEngine({ store })).session(CHAT).history()).toEqual(HELLO);
  for (const _ of [1, 2]) await migrate(driver, [...MIGRATIONS, addTable]);
  expect(addTable).toHaveBeenCalledTimes(2);
  await driver.db.destroy();
});

test("delete leaves none of a session's text in the files", async () => {
  const store = await STORES.sqlite();
  const llm = scriptedLlm(() => "Goals: the Question.");
  const session = (await testEngine({ store, llm, summary: { blocking: true } })).session(CHAT);
  await session.prepare(chat("openai-chat", 60));
  const holdsText = () => filesBeside(store).some((path) => readFileSync(path).includes("Question"));
  expect(holdsText()).toBe(true);
  await session.delete();
  expect(holdsText()).toBe(false);
});

/** Another process looks, since closing one of these files here would drop this process's locks. */
const filesHold = (store, text) =>
  inNewProcess(
    async ({ files, text }) => {
      const { readFileSync } = process.getBuiltinModule("node:fs");
      console.log(files.some((file) => readFileSync(file).includes(text)));
    },
    { files: filesBeside(store), text },
  );

test.each(["the eraser", "another engine, after the eraser has closed"])(
  "text that a slow reader kept in the files is scrubbed by %s",
  async (who) => {
    const store = await storeWithSession();
    const [eraser, other] = [await testEngine({ store }), await testEngine({ store })];
    const reader = new Database(store).exec("begin; select count(*) from entries");
    await eraser.memory({ user: "u" }).erase();
    if (who !== "the eraser") await eraser.close();
    expect(await filesHold(store, "Hello.")).toBe(true);
    reader.close();
    if (who !== "the eraser") await other.memory({ user: "v" }).remember("Likes tea.");
    await expect.poll(() => filesHold(store, "Hello."), { timeout: 30_000, interval: 300 }).toBe(false);
  },
);

test.skipIf(process.platform === "win32")(
  "an engine whose file was replaced says so, and leaves the new one alone",
  async () => {
    const store = await storeWithSession();
    const old = await testEngine({ store });
    rmSync(dirname(store), { recursive: true });
    await expect(old.session(CHAT).append(HELLO)).rejects.toMatchObject(coded("STORE_UNAVAILABLE"));
    await (await testEngine({ store })).session({ ...CHAT, id: "new" }).append(HELLO);
    await expect(old.session(CHAT).history()).rejects.toThrow("removed or replaced");
    await old.close();
    expect(await (await testEngine({ store })).sessions({ user: "u" })).toMatchObject([{ id: "new" }]);
  },
);

test("retention removes only idle sessions", async () => {
  const store = await storeWithSession();
  execute(store, `update sessions set used_at = ${Date.now() - 8 * 86_400_000}`);
  await (await testEngine({ store })).session({ ...CHAT, id: "fresh" }).append(HELLO);
  expect(await (await testEngine({ store, retention: { days: 9 } })).sessions({ user: "u" })).toHaveLength(2);
  expect(await (await testEngine({ store, retention: { days: 7 } })).sessions({ user: "u" })).toMatchObject([
    { id: "fresh" },
  ]);
});
