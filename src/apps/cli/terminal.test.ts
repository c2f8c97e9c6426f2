import { expect, test } from "vitest";
import { table } from "./terminal.ts";

test("a very long cell is printed whole, and widens no other row", () => {
  const long = "x".repeat(5000);
  const rows = [
    ["a", "1"],
    [long, "2"],
    ["ccc", "3"],
  ];
  expect(table(rows)).toBe(`a    1\n${long}  2\nccc  3`);
});
