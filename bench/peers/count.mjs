// The one count that every peer is given and every policy is judged by: o200k, with GPT-4o's framing.
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { OPENING, textOf } from "../conversations/messages.mjs";

const FRAMING = { request: 3, message: 4, text: 0, "tool-call": 4, "tool-result": 3 };
const AS_TEXT = { disallowedSpecial: new Set() };

export const textTokens = (text) => countTokens(text, AS_TEXT);

const known = new WeakMap();
const memoised = (count) => (object) => known.get(object) ?? known.set(object, count(object)).get(object);

// By part, because `pruneMessages` puts the old ones in new messages.
export const partTokens = memoised(
  (part) => FRAMING[part.type] + textTokens(part.toolName ?? "") + textTokens(textOf(part)),
);

const stringTokens = memoised(({ content }) => textTokens(content));

export const messageTokens = (message) =>
  typeof message.content === "string"
    ? FRAMING.message + stringTokens(message)
    : message.content.reduce((sum, part) => sum + partTokens(part), FRAMING.message);

export const listTokens = (messages) => messages.reduce((sum, message) => sum + messageTokens(message), 0);

export const requestTokens = (messages) => FRAMING.request + listTokens(messages);

export const openingTokens = (messages) => requestTokens(messages.slice(0, OPENING));

/** How many of the last messages fit. It counts no others, which spares a peer most of a long history. */
export function lastThatFit(messages, tokens) {
  let left = tokens;
  for (let at = messages.length - 1; at >= 0; at--) {
    left -= messageTokens(messages[at]);
    if (left < 0) return messages.length - 1 - at;
  }
  return messages.length;
}
