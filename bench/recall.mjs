// The share of each question's evidence that memory.search returns within a budget, from conversations alone.
// Run: node bench/recall.mjs FOLDER [--embedder] [--store STORE] [--users N], where STORE is empty.
// The folder has locomo.json, longmemeval.jsonl.gz or both. --users takes only the first N histories of each.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { localEmbedder } from "../dist/adapters/models/local.js";
import { openEngine } from "../dist/engine/index.js";
import { readLocomo } from "./datasets/locomo.mjs";
import { readLongMemEval } from "./datasets/longmemeval.mjs";
import { percent, withStore } from "./harness/measure.mjs";

const SETS = [
  { file: "locomo.json", read: readLocomo, budget: 2000 },
  { file: "longmemeval.jsonl.gz", read: readLongMemEval, budget: 4000 },
];

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { embedder: { type: "boolean" }, store: { type: "string" }, users: { type: "string" } },
});
const [folder] = positionals;
const sets = SETS.filter(({ file }) => folder && existsSync(join(folder, file)));
if (sets.length === 0) throw new Error(`Name a folder that has ${SETS.map(({ file }) => file).join(" or ")}.`);

/** A message is found when any passage of it is returned. A passage's id is `SESSION#ePOSITION-…`. */
async function sharesFound(engine, user, { sessions, questions }, budget) {
  for (const [id, { messages, at }] of sessions.entries())
    await engine.session({ user, id: String(id), format: "openai-chat" }).append(messages, { at });
  const shares = [];
  for (const { question, evidence } of questions.filter(({ evidence }) => evidence.length > 0)) {
    const passages = await engine.memory({ user }).search(question, { budget });
    const found = new Set(passages.map(({ id }) => id.replace(/#e(\d+)-.*/, ":$1")));
    shares.push(evidence.filter((place) => found.has(place)).length / evidence.length);
  }
  return shares;
}

await withStore(flags.store, async (store) => {
  const engine = await openEngine({ store, embedder: flags.embedder ? await localEmbedder() : undefined });
  const rows = {};
  for (const { file, read, budget } of sets) {
    const users = read(join(folder, file)).slice(0, flags.users);
    const shares = [];
    for (const [n, user] of users.entries()) shares.push(...(await sharesFound(engine, `${file} ${n}`, user, budget)));
    const found = shares.reduce((sum, share) => sum + share, 0);
    rows[file] = {
      budget,
      histories: users.length,
      questions: shares.length,
      "without evidence": users.flatMap(({ questions }) => questions).length - shares.length,
      "evidence found %": percent(found, shares.length),
      "all of it found %": percent(shares.filter((share) => share === 1).length, shares.length),
    };
  }
  await engine.close();
  console.table(rows);
});
