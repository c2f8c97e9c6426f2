import { countTokens as o200k } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { prose, toolLoop } from "../../../test/histories.ts";
import { pack, recall } from "../index.ts";

const format = "openai-chat";
const refOf = (request, index) => pack(request, { format, budget: 1500 }).report.entries[index].ref;

test("pages within the budget join up to the exact text", () => {
  const request = toolLoop(format, 4, 3000);
  const pages = [];
  for (let offset = 0; offset !== undefined; offset = pages.at(-1).next)
    pages.push(...recall(request, { format, ref: refOf(request, 3), offset, budget: 300 }));
  expect(pages.map(({ text }) => text).join("")).toBe(prose(0, 3000));
  expect(pages.every(({ text }) => o200k(text) <= 300 && text.isWellFormed())).toBe(true);
});

test.each([
  ["rotating certificates", "The certificate rotates on Friday."],
  ["cafe munchen", "Meet at Café München."],
  ["倉庫", "荷物は大阪の倉庫にあります。"],
  ['" OR * (NEAR user', "getUserName failed"],
])("the query %s finds its passage deep in a long result, within the budget", (query, text) => {
  const request = toolLoop(format, 30, 1000);
  request.messages[21].content += `\n${text}\n${prose(5, 1000)}`;
  const passages = recall(request, { format, query, budget: 400 });
  expect(passages[0]).toMatchObject({ text: expect.stringContaining(text), source: "tool", id: refOf(request, 21) });
  expect(o200k(passages.map((passage) => passage.text).join("\n"))).toBeLessThanOrEqual(400);
});

test("a result is found by the words of its call", () => {
  const request = toolLoop(format, 9, 20);
  request.messages[6].tool_calls[0].function = { name: "close_ticket", arguments: '{"queue":"billing"}' };
  request.messages[7].content = '{"ticket":"T-88","state":"closed"}';
  expect(recall(request, { format, query: "closed ticket" })[0].text).toContain("T-88");
  expect(recall(request, { format, query: "billing" }).map(({ source }) => source)).toContain("tool");
});

test("a query that matches nothing gives nothing", () => {
  expect(recall(toolLoop(format, 3), { format, query: "zebra" })).toEqual([]);
});

test("a ref from another history finds nothing instead of the wrong entry", () => {
  const ref = refOf(toolLoop(format, 9, 500), 3);
  for (const wrong of [ref, "e999-abc", "nonsense"])
    expect(() => recall(toolLoop(format, 9, 400), { format, ref: wrong })).toThrow(
      expect.objectContaining({ code: "NOT_FOUND" }),
    );
});

test("it needs a ref or a query, and not both", () => {
  for (const question of [{}, { ref: "e1-abc", query: "x" }])
    expect(() => recall(toolLoop(format, 1), { format, ...question })).toThrow("either ref or query");
});
