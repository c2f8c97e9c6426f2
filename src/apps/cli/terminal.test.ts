import { expect, onTestFinished, test, vi } from "vitest";
import { forModel } from "../../adapters/tools.ts";
import { printPassages, table } from "./terminal.ts";

test("a very long cell is printed whole, and widens no other row", () => {
  const long = "x".repeat(5000);
  const rows = [
    ["a", "1"],
    [long, "2"],
    ["ccc", "3"],
  ];
  expect(table(rows)).toBe(`a    1\n${long}  2\nccc  3`);
});

test("a person and a model are both told who said a passage, and that it is outdated", () => {
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  const [at, supersededAt] = [new Date("2025-04-01"), new Date("2025-10-01")];
  const passages = [{ id: "s#e0", source: "user", speaker: "Ana", text: "I live in Bergen.", at, supersededAt }];
  printPassages({}, passages);
  expect(write.mock.calls.join()).toMatch(/user Ana, 2025-04-01; .*superseded on 2025-10-01/);
  expect(forModel(passages)).toMatchObject([{ speaker: "Ana", outdated: expect.stringContaining("2025-10-01") }]);
});
