// One more turn, a resume and the store's size, on a session of 20,000 entries.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { openEngine } from "../dist/engine/index.js";
import { toolLoop } from "./conversations/tool-loop.mjs";
import { median, milliseconds, millisecondsAsync, ratio, textsOf, tokenizerPass } from "./harness/measure.mjs";

const STEPS = 10_000;
const TURNS = 41;
const OPTIONS = { user: "u", id: "s", format: "openai-chat", model: "gpt-4o", budget: 32_000 };

function durableCommit(folder) {
  const database = new Database(join(folder, "plain.db"));
  database.exec("pragma journal_mode = wal; pragma synchronous = full; create table rows (text)");
  const insert = database.prepare("insert into rows values (?)");
  return median(Array.from({ length: TURNS }, () => milliseconds(() => insert.run("x".repeat(1000)))));
}

async function grow(folder, store) {
  const messages = toolLoop(1, STEPS + TURNS);
  const engine = await openEngine({ store });
  const session = engine.session(OPTIONS);
  // Many calls, so that the store holds what a session of this length really would.
  for (let steps = 1; steps < STEPS; steps += 10) await session.prepare(messages.slice(0, 2 * steps));
  const [turns, stringifies] = [[], []];
  for (let turn = 0; turn < TURNS; turn++) {
    const request = { messages: messages.slice(0, 2 * (STEPS + turn) + 2) };
    stringifies.push(milliseconds(() => JSON.stringify(request)));
    const reply = messages.slice(request.messages.length).slice(0, 2);
    turns.push(await millisecondsAsync(() => session.prepare(request).then(() => session.append(reply))));
  }
  await engine.close();
  console.log(
    `prepare and append / (JSON.stringify + two commits): ${ratio(median(turns), median(stringifies) + 2 * durableCommit(folder))}`,
  );
  console.log(`store / text: ${ratio(statSync(store).size, Buffer.byteLength(textsOf(messages).join("")))}`);
}

async function resume(store) {
  // Both sides need the vocabulary loaded.
  tokenizerPass([{ content: "warm" }]);
  const resuming = await millisecondsAsync(async () => {
    const session = (await openEngine({ store })).session(OPTIONS);
    await session.prepare({ messages: [{ role: "system", content: "You are a coding agent." }] });
  });
  console.log(resuming / tokenizerPass(toolLoop(2, STEPS)));
}

if (process.argv[2]) await resume(process.argv[2]);
else {
  const folder = mkdtempSync(join(tmpdir(), "holdall-"));
  const store = join(folder, "store.db");
  await grow(folder, store);
  const runs = [1, 2, 3].map(() => Number(execFileSync(process.execPath, [process.argv[1], store])));
  console.log(`resume in a new process / tokenizer pass: ${ratio(median(runs), 1)}`);
  rmSync(folder, { recursive: true });
}
