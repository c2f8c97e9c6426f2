import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { holdall, scratchFolder } from "../../../../test/cli.ts";

const INTENTS = ["--intents", "examples/intents.json"];

test("routes its arguments", () => {
  const { stdout } = holdall(["route", ...INTENTS, "refund me", "cancel my order and refund me", "tell me a joke"]);
  expect(stdout).toMatch(/^match +refund \(.*\nambiguous +cancel \(.*refund \(.*\nnone +tell me a joke\n$/);
});

test("calibrates, saves, and routes standard input with what it saved", () => {
  const path = join(scratchFolder(), "router.json");
  const labelled = "\ufefftext;intent\r\nrefund me;refund\r\nwhere is my cat;\r\n";
  const trained = holdall(["route", ...INTENTS, "--calibrate", "-", "--save", path, "--json"], labelled);
  expect(JSON.parse(trained.stdout)).toMatchObject({ routed: 1, refused: 1, falseRoutes: 0 });
  const { stdout } = holdall(["route", "--load", path, "--json"], "refund me\r\n\r\nwhere is my cat\r\n");
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { text: "refund me", kind: "match", intent: "refund" },
    { text: "where is my cat", kind: "none" },
  ]);
});

test.each([
  [["hello"], /--intents/],
  [["--intents", "-"], /only once/],
  [["--load", "examples/intents.json", "hello"], /INVALID_ROUTER/],
  [[...INTENTS, "--false-route-rate", "0.1", "hello"], /needs --calibrate/],
])("explains %j", (args, message) => {
  expect(holdall(["route", ...args])).toMatchObject({ status: 1, stdout: "", stderr: expect.stringMatching(message) });
});

test("--save replaces a saved router, and never the examples", () => {
  const [examples, saved] = ["intents.json", "router.json"].map((name) => join(scratchFolder(), name));
  copyFileSync("examples/intents.json", examples);
  const save = (path) => holdall(["route", "--intents", examples, "--save", path]);
  expect(save(examples).stderr).toMatch(/is not a saved router.*CONFLICT/);
  expect([save(saved).status, save(saved).status]).toEqual([0, 0]);
});
