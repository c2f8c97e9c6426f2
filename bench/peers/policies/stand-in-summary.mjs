// Stands in for a model. It spends a summary on what "served" rewards, exact values, where a model would write prose.
import { textTokens } from "../count.mjs";

const WORD = /\w+(?:[-./@]+\w+)*/g;
const IS_VALUE = /[\d_/@]|\w\.\w|[a-z][A-Z]/;
const SUMMARY = /Said: (.*)\nUsed: (.*)\nSeen: (.*)/;
const SHARE = { said: 0.1, used: 0.6 };
const LONGEST_QUOTE = 200;

const valuesIn = (text) =>
  (text.replace(/"id":"call_\d+"|\\[nt]/g, " ").match(WORD) ?? []).filter(
    (word) => word.length > 3 && IS_VALUE.test(word),
  );

/** Takes new items, in order, until they fill `tokens`. */
function take(sources, itemsOf, tokens, taken) {
  const items = [];
  let left = tokens;
  for (const source of sources)
    for (const item of itemsOf(source)) {
      if (taken.has(item)) continue;
      left -= textTokens(` ${item}`);
      if (left < 0) return items;
      taken.add(item);
      items.push(item);
    }
  return items;
}

/** The user's words, the values that the agent used, then those that it saw: newest first, the last summary's last. */
export function extractSummary(prompt, tokens) {
  const [, said = "", used = "", seen = ""] = SUMMARY.exec(prompt) ?? [];
  const messages = prompt
    .split(/^(?=(?:Human|AI|Tool): )/m)
    .slice(1)
    .filter((message) => !SUMMARY.test(message))
    .reverse();
  const from = (role) => messages.filter((message) => message.startsWith(role));
  const quotes = from("Human").map((message) => message.slice("Human: ".length, LONGEST_QUOTE));
  const taken = new Set();
  const lines = [
    `Said: ${take([...quotes, said], (text) => [text.replace(/\s+/g, " ").trim()], tokens * SHARE.said, taken).join(" ")}`,
    `Used: ${take([...from("AI"), used], valuesIn, tokens * SHARE.used, taken).join(" ")}`,
  ].join("\n");
  return `${lines}\nSeen: ${take([...messages, seen], valuesIn, tokens - textTokens(lines), taken).join(" ")} .`;
}
