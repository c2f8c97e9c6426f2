import { trimMessages } from "@langchain/core/messages";
import { OPENING } from "../../conversations/messages.mjs";
import { carry } from "./carry.mjs";
import { langChainMessages, tokenCounter } from "./langchain-messages.mjs";

// With no `startOn` it orphans results, and with "human" alone a long tool loop leaves nothing.
const trim = (messages, maxTokens) =>
  trimMessages(messages, { maxTokens, tokenCounter, strategy: "last", startOn: ["human", "ai"] });

/** Fed its own output, and called only on overflow, down to a share of the room. */
export const carrying = (keepShare) => ({
  ...langChainMessages,
  start: ({ room }) =>
    carry(async (kept, arrived) => {
      const messages = kept.concat(arrived);
      if (tokenCounter(messages) <= room) return messages;
      const trimmed = await trim(messages, room * keepShare);
      return trimmed.length > 0 ? trimmed : trim(messages, room);
    }),
});

/** As documented: the full history on every call. That takes time in the square of its length. */
export const sliding = {
  ...langChainMessages,
  leadIn: 1,
  start:
    ({ room }) =>
    async (history) =>
      history.slice(0, OPENING).concat(await trim(history.slice(OPENING), room)),
  /** What left the window never returns, so this sends the same messages, soon enough to score every call. */
  quickTwin: carrying(1),
};
