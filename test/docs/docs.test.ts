import { readFileSync } from "node:fs";
import { describe, test } from "vitest";
import { has } from "../needs.ts";
import { blocksOf, PAGES } from "./blocks.ts";
import { runPage } from "./run-page.ts";
import { stepsOf } from "./steps.ts";

for (const page of PAGES) {
  const markdown = readFileSync(page, "utf8");
  if (blocksOf(markdown).length === 0) continue;
  describe(page, () => {
    test("its examples run", () => runPage(page, markdown));
    for (const { place, needs } of stepsOf(page, markdown))
      if (!needs.every(has)) test.skip(`${place} needs: ${needs.join(", ")}`);
  });
}
