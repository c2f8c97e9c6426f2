// Holdall beside its peers, on generated agent runs or on the conversations in a folder.
import { parseArgs } from "node:util";
import { everything, POLICIES } from "./peers/policies/index.mjs";
import { addScores, prepareReplay, scorePolicy } from "./peers/quality.mjs";
import { timePolicies } from "./peers/speed.mjs";
import { qualityTable, speedTable } from "./peers/tables.mjs";
import { lossesIn, verdictsOn } from "./peers/verdicts.mjs";
import { generatedWorkload, savedWorkload } from "./peers/workloads.mjs";

const USAGE = `node bench/peers.mjs [FOLDER]
  --sizes 200,2000,20000  messages in the generated runs
  --policies a,b          of ${Object.keys(POLICIES).join(", ")}
  --only quality|speed
  --budget N              default: the opening and a quarter of the rest, which is at most 32,000 in generated runs
  --calls N               score only the last N calls of a conversation; default: 10,000,000 over its messages
  --runs 3                timed processes for each policy
  --seconds 10            stop a process's turns after this long
  --seed 1
  --json`;
/** Every call goes through the whole history, so a long one has fewer calls scored. */
const SCORED_MESSAGES = 10_000_000;
const STAND_IN =
  "summarization: its backed and served figures, cost and time depend on an extractive stand-in for a model.";

const text = (byDefault) => ({ type: "string", default: byDefault });
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    sizes: text("200,2000,20000"),
    policies: text(Object.keys(POLICIES).join()),
    only: text(),
    budget: text(),
    calls: text(),
    runs: text("3"),
    seconds: text("10"),
    seed: text("1"),
    json: { type: "boolean" },
    help: { type: "boolean" },
  },
});

function exitWithUsage(code) {
  console.error(USAGE);
  process.exit(code);
}

const count = (value) => (/^[1-9]\d*$/.test(value) ? Number(value) : exitWithUsage(2));
const names = flags.policies.split(",");
if (flags.help) exitWithUsage(0);
if (!names.every((name) => Object.hasOwn(POLICIES, name)) || ![undefined, "quality", "speed"].includes(flags.only))
  exitWithUsage(2);
const mostCallsOf = ({ messages }) =>
  flags.calls ? count(flags.calls) : Math.round(SCORED_MESSAGES / messages.length);
const [runs, mostSeconds, seed] = [flags.runs, flags.seconds, flags.seed].map(count);
const setting = { seed, budget: flags.budget && count(flags.budget) };

async function scoreAll(conversations) {
  const policies = { everything };
  for (const name of names) policies[name] = await POLICIES[name]();
  const scored = [];
  for (const conversation of conversations) {
    const replay = prepareReplay(conversation, mostCallsOf(conversation));
    const one = { file: conversation.file, calls: replay.calls.length, scores: {} };
    for (const [name, policy] of Object.entries(policies)) one.scores[name] = await scorePolicy(policy, replay);
    scored.push(one);
  }
  return scored;
}

const totalOf = (scored) => ({
  conversations: scored.length,
  calls: scored.reduce((sum, { calls }) => sum + calls, 0),
  scores: Object.fromEntries(
    Object.keys(scored[0].scores).map((name) => [name, addScores(scored.map(({ scores }) => scores[name]))]),
  ),
});

function print({ title, conversations, calls, scores, timed, times, verdicts, losses }) {
  console.log(`\n${title}`);
  if (scores) {
    const { calls: scored, actions, backable } = scores.everything;
    const which = scored < calls ? `the last ${scored} of ${calls}, the same for all policies` : `all ${calls}`;
    console.log(
      `Conversations: ${conversations}. Calls scored: ${which}. Actions: ${backable} for backed, ${actions} for served.`,
    );
    console.table(qualityTable(scores));
  }
  if (times) {
    console.log(`Timed from ${timed.from} messages on, with a budget of ${timed.budget}. Processes each: ${runs}.`);
    console.table(speedTable(times));
  }
  for (const { target, met, found } of verdicts) console.log(`${met ? "Met" : "MISSED"}: ${target} (${found})`);
  for (const { measure, to } of losses) console.log(`Holdall loses on ${measure} to ${to.join(", ")}`);
}

const results = [];
function report(result) {
  results.push({ ...result, verdicts: verdictsOn(result), losses: lossesIn(result) });
  if (!flags.json) print(results.at(-1));
}

async function measure({ title, size, conversations, timed }) {
  const times = flags.only === "quality" ? undefined : timePolicies(names, { ...timed, mostSeconds }, runs);
  const scored = flags.only === "speed" ? [] : await scoreAll(conversations);
  for (const file of new Set(scored.flatMap(({ file }) => file ?? [])))
    report({ title: file, ...totalOf(scored.filter((one) => one.file === file)) });
  const speed = times && { timed: { from: timed.from, budget: timed.budget }, times };
  report({ title, size, ...(scored.length > 0 && totalOf(scored)), ...speed });
}

if (positionals[0]) await measure(await savedWorkload(positionals[0], setting));
else for (const size of flags.sizes.split(",").map(count)) await measure(generatedWorkload(size, setting));

const notes = names.includes("summarization") ? [STAND_IN] : [];
console.log(flags.json ? JSON.stringify({ results, notes }, null, 2) : ["", ...notes].join("\n"));
