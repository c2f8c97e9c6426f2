// How much of a question's evidence memory.search puts first, with and without a cross-encoder as `reranker`.
// Run: node bench/rerank.mjs FOLDER [--python PROGRAM] [--every N]. The folder has locomo.json, and the Python has torch
// and transformers. It asks every Nth question.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { openEngine } from "../dist/engine/index.js";
import { readLocomo } from "./datasets/locomo.mjs";
import { percent } from "./harness/measure.mjs";

const MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2";
const BUDGET = 2000;
const FIRST = { "first 1 %": 1, "first 5 %": 5, "first 10 %": 10, [`${BUDGET} tokens %`]: Infinity };

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { python: { type: "string", default: "python3" }, every: { type: "string", default: "8" } },
});
if (!positionals[0]) throw new Error("Name a folder that has locomo.json.");
const users = readLocomo(join(positionals[0], "locomo.json"));

const script = fileURLToPath(new URL("cross-encoder.py", import.meta.url));
const scorer = spawn(flags.python, [script, MODEL], { stdio: ["pipe", "pipe", "inherit"] });
const answers = createInterface(scorer.stdout)[Symbol.asyncIterator]();

async function reranker(query, texts) {
  scorer.stdin.write(`${JSON.stringify({ query, texts })}\n`);
  return JSON.parse((await answers.next()).value);
}

async function measure(options) {
  const warnings = [];
  const engine = await openEngine({
    store: ":memory:",
    onWarning: ({ message }) => warnings.push(message),
    ...options,
  });
  for (const [user, { sessions }] of users.entries())
    for (const [id, { messages, at }] of sessions.entries())
      await engine.session({ user: `${user}`, id: `${id}`, format: "openai-chat" }).append(messages, { at });
  const sample = users
    .flatMap(({ questions }, user) => questions.map((question) => ({ ...question, user: `${user}` })))
    .filter(({ evidence }) => evidence.length > 0)
    .filter((_, i) => i % Number(flags.every) === 0);
  const found = Object.fromEntries(Object.keys(FIRST).map((name) => [name, 0]));
  for (const { user, question, evidence } of sample) {
    const passages = await engine.memory({ user }).search(question, { budget: BUDGET });
    // A failed reranker falls back to the usual order, which must not be reported as its own.
    if (warnings.length > 0) throw new Error(warnings[0]);
    const places = passages.map(({ id }) => id.replace(/#e(\d+)-.*/, ":$1"));
    for (const [name, count] of Object.entries(FIRST))
      found[name] += evidence.filter((place) => places.slice(0, count).includes(place)).length / evidence.length;
  }
  await engine.close();
  const shares = Object.entries(found).map(([name, sum]) => [name, percent(sum, sample.length)]);
  return { questions: sample.length, ...Object.fromEntries(shares) };
}

try {
  console.table({ "by words": await measure({}), [MODEL]: await measure({ reranker }) });
} finally {
  scorer.stdin.end();
}
