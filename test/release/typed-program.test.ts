import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";

test("packed requests, written inline, have types that the official clients accept", () => {
  const flags = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --types node".split(" ");
  const { status, stdout } = spawnSync("node_modules/.bin/tsc", [...flags, "test/release/typed-program.ts"]);
  expect([status, String(stdout)]).toEqual([0, ""]);
});
