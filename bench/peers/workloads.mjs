// What a run measures. A workload has `conversations` to score, and one that is `timed` from `from` messages on.
import { agentRun } from "../conversations/agent-run.mjs";
import { savedConversations } from "../conversations/saved.mjs";
import { openingTokens, requestTokens } from "./count.mjs";

const ROOM = { share: 0.25, least: 1000, mostGenerated: 32_000 };
/** About one action in a hundred tells the best policies apart, so several runs are scored. */
const RUNS = { messages: 12_000, most: 40 };
const MOST_TURNS = 200;

function budgetFor(messages, mostRoom = Number.POSITIVE_INFINITY) {
  const opening = openingTokens(messages);
  const share = Math.round((requestTokens(messages) - opening) * ROOM.share);
  return opening + Math.min(mostRoom, Math.max(ROOM.least, share));
}

/** Few enough that the history stays near its stated size. */
const turnsAt = (size) => Math.min(MOST_TURNS, Math.ceil(size / 4));

export function generatedWorkload(size, { seed, budget }) {
  const conversations = Array.from({ length: Math.min(RUNS.most, Math.ceil(RUNS.messages / size)) }, (_, n) => {
    const messages = agentRun(seed + n, size);
    return { messages, budget: budget ?? budgetFor(messages, ROOM.mostGenerated) };
  });
  const mostTurns = turnsAt(size);
  const timed = {
    messages: agentRun(seed, size + 3 * mostTurns),
    budget: conversations[0].budget,
    from: size,
    mostTurns,
  };
  return { title: `${size} messages`, size, conversations, timed };
}

/** The second half of the longest conversation is timed. */
export async function savedWorkload(folder, { budget }) {
  const saved = await savedConversations(folder);
  const conversations = saved.map((one) => ({ ...one, budget: budget ?? budgetFor(one.messages) }));
  const longest = conversations.reduce((a, b) => (b.messages.length > a.messages.length ? b : a));
  const from = Math.ceil(longest.messages.length / 2);
  return { title: "All files", conversations, timed: { ...longest, from, mostTurns: turnsAt(from) } };
}
