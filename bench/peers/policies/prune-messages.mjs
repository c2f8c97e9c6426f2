// `pruneMessages` has no budget and removes only tool calls and results, so prose alone overflows in the end.
import { pruneMessages } from "ai";
import { lastThatFit } from "../count.mjs";
import { carry } from "./carry.mjs";

const sparing = (messages, last) => pruneMessages({ messages, toolCalls: `before-last-${last}-messages` });

/** It prunes only on overflow. On every call, it serves fewer actions with a short tail and costs more with a long one. */
export const pruning = ({ keepShare = 0.25 } = {}) => ({
  // It is slow on a long run, where its state is all the prose and a short tail, wherever it began.
  leadIn: 100,
  start: ({ room }) =>
    carry((kept, arrived) => {
      const fits = (list) => lastThatFit(list, room) === list.length;
      const messages = kept.concat(arrived);
      if (fits(messages)) return messages;
      const newest = messages.length - messages.findLastIndex(({ role }) => role !== "tool");
      const pruned = sparing(messages, Math.max(newest, lastThatFit(messages, room * keepShare)));
      return fits(pruned) ? pruned : sparing(pruned, newest);
    }),
});
