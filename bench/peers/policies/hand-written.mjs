// What a careful user of AI SDK 7 would write: cap results on arrival, halve on overflow, keep the task.
import { mapToolResults, splitMessages } from "ai";
import { lastThatFit, listTokens, partTokens } from "../count.mjs";
import { carry } from "./carry.mjs";

const LEAST_CAP = 32;

function capResults(messages, cap) {
  return mapToolResults(messages, ({ messageIndex, partIndex, output: { value } }) => {
    const part = messages[messageIndex].content[partIndex];
    if (value.length <= cap || partTokens(part) <= cap) return undefined;
    const half = Math.floor((value.length * cap) / partTokens(part) / 2);
    return {
      type: "text",
      value: `${value.slice(0, half)}\n[...]\n${value.slice(value.length - half)}`.toWellFormed(),
    };
  });
}

/** On recorded runs, this cap serves the most actions, and costs less than any larger one. */
export const handWritten = ({ capShare = 0.05, keepShare = 0.5 } = {}) => ({
  start: ({ room }) =>
    carry((kept, arrived) => {
      const fits = (list) => lastThatFit(list, room) === list.length;
      const messages = kept.concat(capResults(arrived, room * capShare));
      if (fits(messages)) return messages;

      // An agent's current turn is its whole run, so it cannot be spared.
      const split = (limit) => splitMessages({ messages, keepCurrentTurn: false, ...limit });
      const half = split({ maxRecentTokens: room * keepShare, countTokens: listTokens });
      let { older, recent } = half.recent.length > 0 ? half : split({ keepRecentExchanges: 1 });
      for (let cap = (room * capShare) / 2; cap >= LEAST_CAP && !fits(recent); cap /= 2)
        recent = capResults(recent, cap);
      const request = messages.findLast(({ role }) => role === "user");
      return older.includes(request) && fits([request, ...recent]) ? [request, ...recent] : recent;
    }),
});
