import { expect, test } from "vitest";
import { runChild } from "./child.ts";

test("a command that a signal ends, or that does not exist, is reported, and no listener stays", async () => {
  const listeners = process.listenerCount("SIGINT");
  expect(await runChild("/bin/sh", ["-c", "kill -KILL $$"], {})).toBe(137);
  await expect(runChild("no-such-agent", [], { PATH: "" })).rejects.toMatchObject({ code: "NOT_FOUND" });
  expect(process.listenerCount("SIGINT")).toBe(listeners);
});
