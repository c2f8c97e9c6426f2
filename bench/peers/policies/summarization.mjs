// LangChain's own middleware, called as an agent calls it, without the time that the agent's graph would add.
import { summarizationMiddleware } from "langchain";
import { carry } from "./carry.mjs";
import { langChainMessages, tokenCounter } from "./langchain-messages.mjs";
import { extractSummary } from "./stand-in-summary.mjs";

/**
 * By default the summariser reads only the last 4,000 tokens of what is dropped, and so loses the summary before.
 * Keeping more messages costs more and serves no better. The summary gets the share that Holdall's digest has: a
 * larger one serves more, at more cost.
 */
export const summarization = ({ keepShare = 0.1, summaryShare = 0.25, reads = Number.MAX_SAFE_INTEGER } = {}) => ({
  ...langChainMessages,
  start({ room, onModelCall }) {
    const invoke = async (prompt) => {
      const content = extractSummary(prompt, room * summaryShare);
      onModelCall(prompt, content);
      return { content };
    };
    const { beforeModel } = summarizationMiddleware({
      model: { invoke },
      tokenCounter,
      trigger: { tokens: room + 1 },
      keep: { tokens: room * keepShare },
      trimTokensToSummarize: reads,
    });
    return carry(async (kept, arrived) => {
      const messages = kept.concat(arrived);
      const update = await beforeModel({ messages }, { context: {} });
      if (!update) return messages;
      // The first of an update removes all the messages before.
      const [, summary, ...rest] = update.messages;
      // The middleware turns a failure into a summary, which would be scored as a poor one.
      if (summary.text.includes("\n\nError generating summary")) throw new Error(summary.text);
      return [summary, ...rest];
    });
  },
});
