// What a provider shows its model of a request, written from the providers' documentation and independently of the product.
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { LRUCache } from "lru-cache";
import { DIALECTS } from "./dialects.ts";

/** A provider is sent the same texts on every call of a loop. */
const counted = new LRUCache({
  maxSize: 2 ** 24,
  sizeCalculation: (_, text) => text.length + 1,
  memoMethod: (text) => countTokens(text),
});

const blocksOf = ({ content }) => (Array.isArray(content) ? content : []);

/** Every object in a value, at any depth. */
const objectsOf = (value) =>
  value && typeof value === "object" ? [value, ...Object.values(value).flatMap(objectsOf)] : [];

/** The entries from the provider's last compaction on, without the system messages that have cleared themselves. */
export function entriesRead(format, body) {
  const entries = body[DIALECTS[format].field];
  const isCompaction = ({ type }) => type === "compaction";
  const start = entries.findLastIndex((entry) => isCompaction(entry) || blocksOf(entry).some(isCompaction));
  const lastUser = entries.findLastIndex(({ role }) => role === "user");
  return entries.filter(({ clear_at }, i) => i >= start && !(clear_at === "next_user_message" && i < lastUser));
}

/** The deferred tools that the entries have loaded. */
export function toolsLoaded(format, body) {
  return objectsOf(entriesRead(format, body)).flatMap(({ type, tool_name, tools }) => {
    if (type === "tool_reference") return body.tools.filter(({ name }) => name === tool_name);
    return type === "tool_search_output" ? tools : [];
  });
}

/** GPT-5 to 5.5 are shown only the reasoning since the user's newest message. */
function reasoningRead({ model, reasoning }, input) {
  const keepsAll = reasoning?.context === "all_turns" || !/^gpt-5(\.[1-5])?$/.test(model);
  const first = keepsAll ? 0 : input.findLastIndex(({ role }) => role === "user");
  return input.flatMap((item, i) => (item.type === "reasoning" && i >= first ? (item.encrypted_content ?? []) : []));
}

/** The provider's own count, which shares nothing with Holdall's but the vocabulary. */
export function tokensRead(format, body) {
  const parts = entriesRead(format, body)
    .map(DIALECTS[format].view)
    .flatMap(({ texts, calls, results }) => [
      ...texts,
      ...calls.map(({ args }) => JSON.stringify(args)),
      ...results.map(({ text }) => text),
    ]);
  const tools = body.tools?.some(({ defer_loading, type }) => defer_loading || type === "tool_search")
    ? toolsLoaded(format, body).map((tool) => JSON.stringify(tool))
    : [];
  // Encrypted reasoning has a fixed wrapping, and then takes about six characters for a token.
  const reasoning = reasoningRead(body, entriesRead(format, body)).reduce(
    (sum, { length }) => sum + Math.max(0, Math.floor((length - 1500) / 6)),
    0,
  );
  return [...parts, ...tools].reduce((sum, text) => sum + 3 + counted.memo(text), reasoning);
}

export const imagesIn = (json) => json.match(/iVBORw0KGgo/g)?.length ?? 0;
