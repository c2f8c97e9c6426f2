import { expect, test } from "vitest";
import { conversationsIn } from "./conversations.ts";

const read = (text, flags = {}) => conversationsIn({ name: "f", text }, flags).map((unread) => unread.read());
const lines = (values, end = "\n") => values.map((value) => JSON.stringify(value) + end).join("");

test("plain messages need --format, unless the model or a system message settles it", () => {
  const messages = [{ role: "user", content: "Hi." }];
  expect(() => read(JSON.stringify(messages))).toThrow("Add --format");
  expect(read(JSON.stringify(messages), { format: "ai-sdk" })[0].format).toBe("ai-sdk");
  expect(read(JSON.stringify({ model: "claude-opus-5", messages }))[0].format).toBe("anthropic");
  expect(read(JSON.stringify([{ role: "system", content: "Be brief." }, ...messages]))[0].format).toBe("openai-chat");
});

test.each([
  ["", "f is empty"],
  [
    '{\n "messages": [\n  {"role": "user"},\n ]\n}',
    "f, line 4, column 2: a value is missing, or the comma before it is one too many",
  ],
  ['{"role":"user","content":"a"}\n\n{"role":"assistant","content":"b', "f, line 3, column 31: a string is not closed"],
  ['{"role":"user","content":"a"\n{"role":"assistant","content":"b"}', "f, line 1, column 29: a closing } is missing"],
  ['{"role":"user","content":"a"}\n42', "f, line 2: this is 42, not a message"],
  ["[".repeat(100_000), "f, line 1"],
])("a broken file gets its line and cause: %#", (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test("a Claude Code log gives its last branch, with each reply's blocks and parallel results together", () => {
  const use = (id) => ({ type: "tool_use", id, name: "Read", input: {} });
  const result = (id) => ({ type: "tool_result", tool_use_id: id, content: id });
  const said = (uuid, parentUuid, content, more) => ({
    type: "user",
    uuid,
    parentUuid,
    message: { role: "user", content },
    ...more,
  });
  const reply = (uuid, parentUuid, id, block) => ({
    type: "assistant",
    uuid,
    parentUuid,
    message: { id, model: "claude-opus-5", content: [block] },
  });
  const log = [
    { type: "summary", summary: "Reading files" },
    said("1", null, "Read both."),
    reply("x", "1", "undone", { type: "text", text: "An answer that was rewound." }),
    reply("2", "1", "m1", use("a")),
    reply("3", "2", "m1", use("b")),
    said("4", "2", [result("a")]),
    { type: "file-history-snapshot" },
    said("5", "3", [result("b")]),
    said("6", null, "A subagent's task.", { isSidechain: true }),
  ];
  expect(read(lines(log))[0]).toMatchObject({ format: "anthropic", model: "claude-opus-5" });
  expect(read(lines(log))[0].request.messages).toEqual([
    { role: "user", content: [{ type: "text", text: "Read both." }] },
    { role: "assistant", content: [use("a"), use("b")] },
    { role: "user", content: [result("a"), result("b")] },
  ]);
});

test("a Codex log gives its response items since the last compaction", () => {
  const [old, kept, next] = ["old", "kept", "next"].map((content) => ({ type: "message", role: "user", content }));
  const log = [
    { type: "session_meta", payload: { id: "s" } },
    { type: "response_item", payload: old },
    { type: "turn_context", payload: { model: "gpt-5-codex" } },
    { type: "compacted", payload: { replacement_history: [kept] } },
    { type: "event_msg", payload: { type: "user_message" } },
    { type: "response_item", payload: next },
  ];
  expect(read(JSON.stringify(log))[0].request).toEqual(read(lines(log))[0].request);
  expect(read(lines(log))).toMatchObject([
    { format: "openai-responses", request: { model: "gpt-5-codex", input: [kept, next] } },
  ]);
});
