import { expect, test } from "vitest";
import { valueFinder, valuesIn } from "./values.ts";

test("values are what cannot be guessed", () => {
  const values = [
    "src/app.ts",
    "ORD-1234",
    "ZFA04Y",
    "2026-03-09",
    "loadAll",
    "max_len",
    "setup.py",
    "dev@example.com",
  ];
  expect(valuesIn(`Please read ${values.join(", then ")}. It is well-known, e.g. 12px or 1500.`)).toEqual(values);
});

test.each([
  ["app.ts", "in /repo/src/app.ts:12", true],
  ["src/app.ts", "in /repo/src/app.ts.", true],
  ["load_all", "self.load_all()", true],
  ["ORD-1234", "订单ORD-1234已发货", true],
  ["next_id", String.raw`{"out":"line\nnext_id"}`, true],
  ["café_1", String.raw`{"out":"caf\u00e9_1"}`, true],
  ["table.ts", String.raw`{"path":"C:\\new\\table.ts"}`, true],
  ["table.ts", String.raw`C:\new\table.ts`, true],
  ["id_1", "id_12", false],
  ["src/app.ts", "src/lib/app.ts", false],
])("%s in %s: %s", (value, text, isFound) => {
  expect(valueFinder([value])(text)).toEqual(isFound ? [value] : []);
});
