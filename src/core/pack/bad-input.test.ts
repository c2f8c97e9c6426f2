import { expect, test } from "vitest";
import { chat } from "../../../test/histories.ts";
import { HoldallError, pack } from "../index.ts";

const OPTIONS = { format: "openai-chat", budget: 1000 };
const hello = { role: "user", content: "Hello." };

function errorOf(request, options) {
  try {
    pack(request, options);
  } catch (error) {
    expect(error).toBeInstanceOf(HoldallError);
    return `${error.code} ${error.message}`;
  }
}

test.each([
  ["openai-chat", null, "The request is null"],
  ["openai-chat", {}, "messages is missing"],
  ["openai-chat", { messages: [] }, "messages is an empty list"],
  ["openai-chat", [hello, null], "messages[1] is null"],
  ["openai-chat", [{ role: "bot", content: "x" }], 'messages[0].role is "bot"; it must be one of system'],
  ["openai-chat", [{ role: "user", content: 5 }], "messages[0].content is 5"],
  ["openai-chat", [{ role: "tool", content: "x" }], "messages[0].tool_call_id is missing"],
  ["openai-chat", [{ ...hello, count: 1n }], "BigInt"],
  ["openai-responses", { input: [{ type: "function_call", call_id: "a" }] }, "input[0].arguments is missing"],
  ["anthropic", [{ role: "user", content: [{ type: "text" }] }], "messages[0].content[0].text is missing"],
  ["anthropic", { messages: [hello], tools: "all" }, 'tools is "all"'],
  ["gemini", { contents: [hello] }, "contents[0].parts is missing"],
  ["ai-sdk", [{ role: "user", parts: [] }], "convertToModelMessages"],
])("a malformed %s request names the place: %#", (format, request, message) => {
  expect(errorOf(request, { format, budget: 1000 })).toMatch(/^INVALID_REQUEST/);
  expect(errorOf(request, { format, budget: 1000 })).toContain(message);
});

test.each([
  [{ format: undefined }, "format is missing"],
  [{ budget: 0 }, "budget is 0"],
  [{ budget: Number.NaN }, "budget is NaN"],
  [{ budget: "900" }, 'budget is "900"'],
  [{ headroom: 1 }, "headroom is 1"],
  [{ pins: "x" }, 'pins is "x"'],
  [{ pins: [" "] }, "pins[0]"],
  [{ keep: true }, "keep is true"],
  [{ window: { turns: 1, entries: 1 } }, "window is an object"],
  [{ window: { turns: 1.5 } }, "window.turns is 1.5"],
  [{ digest: true }, "digest is true"],
  [{ maxResultTokens: -1 }, "maxResultTokens is -1"],
  [{ tokenizer: (text) => text.split(" ") }, "tokenizer returned a list"],
  [{ maxTokens: 5 }, 'There is no option "maxTokens"'],
])("a bad option is named: %o", (option, message) => {
  expect(errorOf([hello], { ...OPTIONS, ...option })).toContain(`INVALID_OPTIONS ${message}`);
});

test("an unknown model needs a budget", () => {
  expect(errorOf({ model: "my-model", messages: [hello] }, { format: "openai-chat" })).toMatch(
    /^UNKNOWN_MODEL .*"my-model".*Set budget/,
  );
});

test("a budget that is too small says what is too large", () => {
  const error = errorOf(chat("openai-chat", 3), { ...OPTIONS, budget: 200, pins: ["word ".repeat(500)] });
  expect(error).toMatch(/^BUDGET_TOO_SMALL .*takes \d+: pins 50\d, /);
});

test("input past a limit is refused before any of it is counted", () => {
  const loop = { ...hello };
  loop.self = loop;
  const counted = [];
  const options = { ...OPTIONS, tokenizer: (text) => counted.push(text.length) };
  const large = { role: "user", content: "x".repeat(100_000_000) };
  expect(errorOf(Array(200_001).fill(hello), options)).toMatch(/^LIMIT_EXCEEDED .*200000 entries/);
  expect(errorOf([loop], options)).toMatch(/^LIMIT_EXCEEDED messages\[0\] is nested/);
  expect(errorOf(Array(6).fill(large), options)).toMatch(/^LIMIT_EXCEEDED messages\[5\]/);
  expect(Math.max(...counted)).toBeLessThan(10);
});

test("errors are recognised by a second copy of the package", async () => {
  const other = await import("../../base/errors.ts?copy");
  expect(other.HoldallError).not.toBe(HoldallError);
  expect(new other.HoldallError("NOT_FOUND", "x")).toBeInstanceOf(HoldallError);
  expect(new Error("x")).not.toBeInstanceOf(HoldallError);
});
