import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { PREPARE_OPTION_NAMES } from "../../src/engine/session/prepare/options.ts";

const reference = readFileSync("docs/reference.md", "utf8");
const sectionOf = (title) => reference.split(/^## /m).find((section) => section.startsWith(`${title}\n`));
const found = (text, pattern) => Array.from(text.matchAll(pattern), ([, name]) => name).sort();

test.each([
  ["Errors", "src/base/errors.ts"],
  ["Warnings", "src/base/warnings.ts"],
])("the reference's %s are those of %s", (title, file) => {
  const declared = found(readFileSync(file, "utf8"), /^ +\| "([A-Z_]+)"/gm);
  expect(declared.length).toBeGreaterThan(10);
  expect(found(sectionOf(title), /^\| `([A-Z_]+)`/gm)).toEqual(declared);
});

test("the reference names every option of pack and prepare", () => {
  expect(found(sectionOf("Options"), /`(\w+)`/g)).toEqual(expect.arrayContaining(PREPARE_OPTION_NAMES));
});
