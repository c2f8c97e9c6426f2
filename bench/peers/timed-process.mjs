// Times one policy, or with `baseline` only holds its history. The job comes as JSON on standard input.
import { json } from "node:stream/consumers";
import { agentRun } from "../conversations/agent-run.mjs";
import { OPENING } from "../conversations/messages.mjs";
import { median, megabytesHeld, millisecondsAsync } from "../harness/measure.mjs";
import { openingTokens } from "./count.mjs";
import { POLICIES } from "./policies/index.mjs";

const WARM_UP = { seed: 0, length: 400, budget: 8000 };

const { name, baseline, messages, budget, from, mostTurns, mostSeconds } = await json(process.stdin);
const { start, toNative } = await POLICIES[name]();

/** Gives each call's time, and whether it dropped more. The history is one growing list, as in an agent. */
function caller(neutral, budget, from) {
  const native = toNative ? neutral.map(toNative) : neutral;
  const next = start({ budget, room: budget - openingTokens(neutral), onModelCall() {} });
  return (async function* () {
    const history = [];
    let omitted = 0;
    for (const [index, message] of native.entries()) {
      history.push(message);
      const isCall = neutral[index].role !== "assistant" && (neutral[index + 1]?.role ?? "assistant") === "assistant";
      if (!isCall || history.length < from) continue;
      let sent;
      const time = await millisecondsAsync(async () => {
        sent = await next(history);
      });
      const before = omitted;
      omitted = history.length - (sent?.length ?? 0);
      yield { time, dropped: omitted > before };
    }
  })();
}

// Another conversation first, so that the code is compiled and the vocabulary loaded.
const warmUp = agentRun(WARM_UP.seed, WARM_UP.length);
if (!baseline) for await (const _ of caller(warmUp, WARM_UP.budget, OPENING));

const calls = caller(messages, budget, from);
megabytesHeld();
const peakBefore = process.resourceUsage().maxRSS;
let peak = process.memoryUsage.rss();
const turns = [];
let [cold, spent] = [undefined, 0];
for (let call = baseline ? undefined : (await calls.next()).value; call; call = (await calls.next()).value) {
  peak = Math.max(peak, process.memoryUsage.rss());
  if (cold === undefined) cold = call.time;
  else {
    turns.push(call);
    spent += call.time;
  }
  if (turns.length >= mostTurns || spent > mostSeconds * 1000) break;
}
// The system's own peak also covers start-up, so it is used only if these calls raised it.
const { maxRSS } = process.resourceUsage();
if (maxRSS > peakBefore) peak = Math.max(peak, maxRSS * 1024);
const held = megabytesHeld();
await calls.return();

const [turn, mean] = [median(turns.map(({ time }) => time)), spent / turns.length];
const cuts = turns.filter(({ dropped }) => dropped).length;
console.log(JSON.stringify({ cold, median: turn, mean, turns: turns.length, cuts, peak: peak / 2 ** 20, held }));
