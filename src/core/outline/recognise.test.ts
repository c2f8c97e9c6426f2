import { expect, test } from "vitest";
import { toolLoop } from "../../../test/histories.ts";
import { readHistory } from "./history.ts";
import { openRequest } from "./request.ts";

test("a history that only grows adds to its tape of the caller's entries, and copies none of it", () => {
  const { messages } = toolLoop("openai-chat", 10);
  let history;
  const tapes = [10, 12, 14, 16].map((length) => {
    const opened = openRequest(messages.slice(0, length), { format: "openai-chat" });
    ({ history } = readHistory(opened, history, { keeps: "copies" }));
    return history.originals.ownTape.get(messages[length - 1]);
  });
  expect(tapes[3]).toContain(messages[15].content);
  expect(new Set(tapes).size).toBe(1);
});
