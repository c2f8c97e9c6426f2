import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { holdall } from "../../../test/cli.ts";
import { coded, STORES, scriptedLlm, testEngine, textsOf, topicEmbedder } from "../../../test/engines.ts";
import { chat } from "../../../test/histories.ts";
import { has } from "../../../test/needs.ts";
import { PASSWORD, query, startPooler, startPostgres } from "../../../test/postgres.ts";
import { openEngine } from "../index.ts";

const CHAT = { user: "u", id: "s", format: "openai-chat", budget: 2000 };
const said = (content) => [{ role: "user", content }];
const schemaOf = (store) => new URL(store).searchParams.get("schema");

test.each([
  "postgres://u:sec/ret@127.0.0.1:1/db",
  "postgres://u:12/secret@127.0.0.1:1/db",
  "postgres://u:12#secret@127.0.0.1:1/db",
  "postgress://u:secret@127.0.0.1:1/db",
  "host=db password=secret",
])("the mistyped location %s is refused without being shown", async (store) => {
  const error = await openEngine({ store }).catch((caught) => caught);
  expect(error).toMatchObject(coded("INVALID_OPTIONS"));
  expect(error.message + holdall(["sessions", "list", "--store", store]).stderr).not.toMatch(/sec\/?ret/);
});

describe.runIf(has("postgres"))("PostgreSQL", () => {
  test("a wrong password or database is a coded error that shows no password", async () => {
    const store = await STORES.postgres();
    for (const wrong of [store.replace(PASSWORD, `${PASSWORD}x`), store.replace("/postgres?", "/missing?")]) {
      const error = await openEngine({ store: wrong }).catch((caught) => caught);
      expect(error).toMatchObject(coded("STORE_UNAVAILABLE"));
      expect(inspect(error)).not.toContain(PASSWORD);
    }
  });

  test("tables live in the schema holdall, and another program's or a newer release's schema is refused", async () => {
    const store = await STORES.postgres();
    await testEngine({ store: store.split("?")[0] });
    const { rows } = await query(
      store,
      "select distinct schemaname from pg_tables where schemaname in ('public', 'holdall')",
    );
    expect(rows).toEqual([{ schemaname: "holdall" }]);
    await query(store, `create schema ${schemaOf(store)} create table orders (id int)`);
    await expect(openEngine({ store })).rejects.toMatchObject(coded("INVALID_STORE"));
    await query(store, "update holdall.meta set value = 99");
    await expect(openEngine({ store: store.split("?")[0] })).rejects.toMatchObject(coded("STORE_TOO_NEW"));
  });

  test("without pgvector, words are still found, and an embedder is told what is missing", async () => {
    const admin = await STORES.postgres();
    await query(admin, `create role plain login password '${PASSWORD}'`);
    await query(admin, "create database plain owner plain");
    const store = admin.replace("//holdall", "//plain").replace("/postgres?", "/plain?");
    const memory = (await testEngine({ store })).memory({ user: "u" });
    await memory.remember("Has a car.");
    expect(textsOf(await memory.search("cars"))).toEqual(["Has a car."]);
    await expect(openEngine({ store, embedder: topicEmbedder() })).rejects.toMatchObject({
      code: "MISSING_DEPENDENCY",
      message: expect.stringContaining("pgvector"),
    });
  });

  test.runIf(has("pooler"))(
    "replicas start together and work behind a transaction-mode pooler",
    async ({ onTestFinished }) => {
      const pooler = await startPooler(await STORES.postgres());
      onTestFinished(pooler.remove);
      const engines = await Promise.all(
        [1, 2, 3, 4].map(() => testEngine({ store: pooler.url, embedder: topicEmbedder() })),
      );
      await Promise.all(
        engines.map(async (engine, n) => {
          for (let i = 0; i < 5; i++) await engine.session(CHAT).append(said(`${n}.${i}`));
          await engine.memory({ user: "u" }).remember("Has a car.");
          const { report } = await engine
            .session({ ...CHAT, id: `own${n}` })
            .prepare(said("My automobile?"), { memory: true });
          expect(textsOf(report.notes)).toContain("Has a car.");
        }),
      );
      expect(await engines[0].session(CHAT).history()).toHaveLength(20);
    },
  );

  test("no transaction is open while a model is called", async () => {
    const store = `${await STORES.postgres()}&application_name=watched`;
    const open = [];
    const look = async () =>
      open.push(
        (
          await query(
            store,
            "select 1 from pg_stat_activity where application_name = 'watched' and state like 'idle in%'",
          )
        ).rowCount,
      );
    const { embed } = topicEmbedder();
    const llm = scriptedLlm(({ json }) =>
      look().then(() => (json ? '{"facts": [], "answer": "Hi."}' : "Goals: none.")),
    );
    const embedder = { id: "watched", embed: (...given) => look().then(() => embed(...given)) };
    const session = (await testEngine({ store, llm, embedder, summary: { blocking: true, extract: true } })).session(
      CHAT,
    );
    await session.prepare(chat("openai-chat", 40), { memory: true });
    await session.respond("Hello.");
    expect([open.length > 4, new Set(open)]).toEqual([true, new Set([0])]);
  });

  test("a server that crashes and restarts under load loses no acknowledged write and doubles none", async ({
    onTestFinished,
  }) => {
    const server = await startPostgres();
    onTestFinished(server.remove);
    const engines = [await testEngine({ store: server.url }), await testEngine({ store: server.url })];
    const [acknowledged, codes] = [[], new Set()];
    async function write(writer) {
      for (let n = 0; n < 30; n++) {
        const appended = engines[writer % 2].session({ ...CHAT, id: `s${writer >> 1}` }).append(said(`${writer}.${n}`));
        if (writer === 0 && n % 10 === 5) {
          server.crash();
          setTimeout(server.start, 200);
        }
        await appended.then(
          () => acknowledged.push(`${writer}.${n}`),
          ({ code }) => codes.add(code),
        );
      }
    }
    await Promise.all([0, 1, 2, 3, 4, 5].map(write));
    const histories = await Promise.all([0, 1, 2].map((n) => engines[0].session({ ...CHAT, id: `s${n}` }).history()));
    const stored = histories.flat().map(({ content }) => content);
    expect(acknowledged.filter((text) => !stored.includes(text))).toEqual([]);
    expect(new Set(stored).size).toBe(stored.length);
    // Only a commit that was under way at a crash can fail.
    expect(acknowledged.length).toBeGreaterThanOrEqual(180 - 3 * 6);
    expect([...codes].filter((code) => code !== "STORE_UNAVAILABLE")).toEqual([]);
  });
});
