// The time of pack beside work that a caller does anyway, and the memory that its caches hold.
import { pack } from "../dist/core/index.js";
import { toolLoop } from "./conversations/tool-loop.mjs";
import { median, megabytesHeld, milliseconds, ratio, tokenizerPass } from "./harness/measure.mjs";

const OPTIONS = { format: "openai-chat", model: "gpt-4o", budget: 32_000 };
const TURNS = 15;

toolLoop(0, 1);
const before = megabytesHeld();

function speed(entries, seed) {
  const messages = toolLoop(seed, entries / 2 + 2 * TURNS);
  const at = (turn) => messages.slice(0, entries + 2 + 2 * turn);
  const overTurns = (first, time) => median(Array.from({ length: TURNS }, (_, turn) => time(at(first + turn))));
  const copyOf = (request) => JSON.parse(JSON.stringify(request));
  const packing = (request) => milliseconds(() => pack(request, OPTIONS));
  const tokenizing = tokenizerPass(toolLoop(seed + 1, entries / 2));
  return {
    "first call / tokenizer pass": packing(at(0)) / tokenizing,
    "next turn / JSON.stringify":
      overTurns(1, packing) / overTurns(1, (request) => milliseconds(() => JSON.stringify(request))),
    "next turn, new objects / JSON round trip":
      overTurns(1 + TURNS, (request) => packing(copyOf(request))) /
      overTurns(1, (request) => milliseconds(() => copyOf(request))),
  };
}

function cacheMegabytes(conversations) {
  let most = 0;
  for (let seed = 1; seed <= conversations; seed++) {
    const messages = toolLoop(100_000 + seed, 12);
    // Text outside Latin-1 takes two bytes a character.
    for (const message of messages) message.content &&= `${message.content} 注`;
    pack(messages, { ...OPTIONS, budget: 2500 });
    if (seed % 500 === 0) most = Math.max(most, megabytesHeld() - before);
  }
  return Math.round(most);
}

speed(400, 1);
for (const entries of [2000, 20_000]) {
  const runs = [0, 2, 4].map((n) => speed(entries, entries + n));
  for (const name of Object.keys(runs[0]))
    console.log(`${entries} entries, ${name}: ${ratio(median(runs.map((run) => run[name])), 1)}`);
}
console.log(`Most memory held over 10,000 conversations: ${cacheMegabytes(10_000)} MB`);
