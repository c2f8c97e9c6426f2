// The CPU time of a turn where caches are of least help: among many large conversations, and with a clock in the system prompt.
// Usage: node --expose-gc bench/crowd.mjs [conversations, default 500] [rounds, default 3]
import { pack } from "../dist/core/index.js";
import { toolLoop } from "./conversations/tool-loop.mjs";
import { median, megabytesHeld, ratio } from "./harness/measure.mjs";

const [CONVERSATIONS = 500, ROUNDS = 3] = process.argv.slice(2).map(Number);
const OPTIONS = { format: "openai-chat", model: "gpt-4o", budget: 64_000 };
/** About 1 MB of JSON. */
const STEPS = 530;
const CLOCK_TURNS = 100;

function cpuMilliseconds(work) {
  const start = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
const template = toolLoop(1, STEPS + CLOCK_TURNS + ROUNDS + 80);

/** No two conversations share an entry. They differ in length, so that the usual share of their turns are cuts. */
function requestOf(name, turn, system = "You are a coding agent.") {
  const own = (entry) =>
    entry.tool_calls
      ? { ...entry, tool_calls: entry.tool_calls.map((call) => ({ ...call, id: `${call.id}_${name}` })) }
      : { ...entry, tool_call_id: `${entry.tool_call_id}_${name}`, content: `${name} ${entry.content}` };
  const steps = template.slice(2, 2 + 2 * (STEPS + (name % 80) + turn)).map(own);
  return [{ role: "system", content: system }, { role: "user", content: `Fix build ${name}.` }, ...steps];
}

/** Packs the request as a server would, parsed afresh. */
function timeTurn(messages) {
  let parsed = JSON.parse(JSON.stringify(messages));
  const roundTrip = cpuMilliseconds(() => {
    parsed = JSON.parse(JSON.stringify(parsed));
  });
  return { roundTrip, turn: cpuMilliseconds(() => pack(parsed, OPTIONS)) };
}

function print(name, samples) {
  const figures = [mean, median].map((average) => {
    const [turn, roundTrip] = ["turn", "roundTrip"].map((key) => average(samples.map((sample) => sample[key])));
    return `${average.name} ${turn.toFixed(1)} ms, ${ratio(turn, roundTrip)} JSON round trips`;
  });
  console.log(`${name}: ${figures.join("; ")}`);
}

function alone(name, systemAt) {
  timeTurn(requestOf(name, 0, systemAt(0)));
  return Array.from({ length: CLOCK_TURNS }, (_, turn) => timeTurn(requestOf(name, turn + 1, systemAt(turn + 1))));
}

/** Hours pass between turns, so that the date's length in tokens changes too. */
const clockAt = (turn) =>
  `You are a coding agent. It is ${new Date(1.8e12 + turn * 50_021_000).toLocaleString("en-US", { dateStyle: "full", timeStyle: "long", timeZone: "UTC" })}.`;

const before = megabytesHeld();
print(
  "Alone",
  alone(80_000, () => undefined),
);
print("Alone, with a clock", alone(80_080, clockAt));
print(
  "Alone, with a prompt of five sizes",
  alone(80_160, (turn) => `${clockAt(turn)}${" Go.".repeat((turn * turn + (turn >> 2)) % 5)}`),
);

const samples = [];
for (let round = 0; round <= ROUNDS; round++) {
  for (let name = 0; name < CONVERSATIONS; name++) {
    const sample = timeTurn(requestOf(name, round));
    if (round > 0) samples.push(sample);
  }
}
print(`Among ${CONVERSATIONS} conversations of 1 MB`, samples);
console.log(`Memory held: ${Math.round(megabytesHeld() - before)} MB`);
