import { expect, test } from "vitest";
import { mentionsOf, readConversation } from "./conversation.ts";

const step = (n) => [
  {
    role: "assistant",
    tool_calls: [{ id: `c${n}`, type: "function", function: { name: "get", arguments: `{"path":"f${n % 3}.ts"}` } }],
  },
  { role: "tool", tool_call_id: `c${n}`, content: `ORD-${n % 4} ORD-${n}` },
];
const history = [{ role: "user", content: "ORD-1" }, ...Array.from({ length: 20 }, (_, n) => step(n)).flat()];

test("the first searches and the index that replaces them give the same calls", () => {
  const mentions = mentionsOf(readConversation(history, { format: "openai-chat" }));
  for (let n = 0; n < 20; n++) {
    // ORD-10 and its like hold the text of this key, but are other keys.
    expect(mentions.callsWith("ORD-1", history.length, 2)).toEqual([3, 27, 35]);
    expect(mentions.callsWith("f2.ts", 12, 6)).toEqual([5, 11]);
  }
});
