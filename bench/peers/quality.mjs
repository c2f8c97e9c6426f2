// Replays a conversation call by call, and scores what a policy really sends.
import { isDeepStrictEqual } from "node:util";
import { isBackable, lacksAnything, lacksOf } from "../../dist/apps/replay/needs.js";
import { readRecording } from "../../dist/apps/replay/recording.js";
import { AS_NEUTRAL, partsOf, textOf } from "../conversations/messages.mjs";
import { listTokens, openingTokens, requestTokens, textTokens } from "./count.mjs";
import { isValid } from "./validity.mjs";

const PRICE = { cached: 0.1, fresh: 1.25 };

/** A conversation made ready for every policy. Its last `mostCalls` calls are scored. */
export function prepareReplay({ messages, budget }, mostCalls = Number.POSITIVE_INFINITY) {
  const recording = readRecording(messages, AS_NEUTRAL);
  const { calls } = recording;
  const found = new Map();
  const shows = (text, need) =>
    (found.get(text) ?? found.set(text, new Set(recording.shows(text))).get(text)).has(need);
  return { messages, budget, calls, shows, firstScored: Math.max(0, calls.length - mostCalls) };
}

/** Whether `sent` has the message's words verbatim or, for a result, any answer to its call. */
function holds(sent, message) {
  const matches = (wanted, part) =>
    wanted.type === "text" ? part.text?.includes(wanted.text) : part.toolCallId === wanted.toolCallId;
  return partsOf(message).every((wanted) =>
    sent.some((other) => other.role === message.role && partsOf(other).some((part) => matches(wanted, part))),
  );
}

const isSame = (a, b) => a === b || (a.role === b?.role && a.content.length === b.content.length && sameParts(a, b));
const sameParts = (a, b) => partsOf(a).every((part, at) => isDeepStrictEqual(part, partsOf(b)[at]));

function scoreCall({ messages, budget, shows }, call, sent, before) {
  const { length, needs } = call;
  const action = { calls: 1, actions: needs.length > 0, backable: isBackable(call) };
  // A refusal must not look cheap, so it is priced as a full request that misses the cache.
  if (!sent) return { ...action, refused: 1, tokens: budget, cost: budget * PRICE.fresh };
  const tokens = requestTokens(sent);
  const changed = sent.findIndex((message, at) => !isSame(message, before[at]));
  const cached = listTokens(changed < 0 ? sent : sent.slice(0, changed));
  const isVisible = (need) => sent.findLast((message) => partsOf(message).some((part) => shows(textOf(part), need)));
  const lacks = lacksOf(call, isVisible);
  return {
    ...action,
    over: tokens > budget,
    invalid: !isValid(sent),
    taskKept: holds(sent, messages[1]),
    newestKept: holds(sent.slice(-1), messages[length - 1]),
    backed: action.backable && !lacksAnything(lacks),
    served: action.actions && lacks.missing.length === 0,
    tokens,
    cached,
    cost: cached * PRICE.cached + (tokens - cached) * PRICE.fresh,
  };
}

const COUNTS = "calls over refused invalid taskKept newestKept backable backed actions served tokens cached cost".split(
  " ",
);

export const addScores = (scores) =>
  Object.fromEntries(COUNTS.map((name) => [name, scores.reduce((sum, score) => sum + Number(score[name] ?? 0), 0)]));

export async function scorePolicy(policy, replay) {
  const { messages, budget, calls, firstScored } = replay;
  const { start, leadIn = firstScored, toNative, toNeutral } = policy.quickTwin ?? policy;
  const history = toNative ? messages.map(toNative) : messages;
  const scores = [];
  let n = Math.max(0, firstScored - leadIn);
  const onModelCall = (prompt, reply) => {
    if (n >= firstScored) scores.push({ cost: (textTokens(prompt) + textTokens(reply)) * PRICE.fresh });
  };
  const next = start({ budget, room: budget - openingTokens(messages), onModelCall });
  const converted = new Map();
  // By shared metadata, which outlasts LangChain's copying, so that no message is counted twice.
  const neutral = (message) => {
    const key = message.response_metadata;
    return converted.get(key) ?? converted.set(key, toNeutral(message)).get(key);
  };

  for (let before = []; n < calls.length; n++) {
    const native = await next(history.slice(0, calls[n].length));
    const sent = toNeutral ? native.map(neutral) : native;
    if (n >= firstScored) scores.push(scoreCall(replay, calls[n], sent, before));
    before = sent ?? before;
  }
  return addScores(scores);
}
