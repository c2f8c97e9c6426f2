import { countTokens as o200k } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, test } from "vitest";
import { DIALECTS } from "../../../test/dialects.ts";
import { testEngine, textsOf } from "../../../test/engines.ts";
import { prose, toolLoop } from "../../../test/histories.ts";
import { pdf } from "../../../test/media.ts";
import { orders } from "../../../test/orders.ts";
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

test("it needs a ref or a query", () => {
  expect(() => recall(toolLoop(format, 1), { format })).toThrow("either ref or query");
});

const { user, step, request: requestOf } = DIALECTS[format];
const withResults = (...results) =>
  requestOf("Be brief.", [
    ...user("Go."),
    ...results.flatMap((result, n) => step({ calls: [{ id: `c${n}`, name: "get", args: {}, result }] })),
  ]);

/** Each gives a function that asks about a request, and gives the same passages as the other. */
const ASKERS = {
  recall: async (request) => async (question) => recall(request, { format, ...question }),
  async "session.recall"(request) {
    const session = (await testEngine()).session({ user: "u", id: "s", format, model: "gpt-4o" });
    await session.append(request.messages.slice(1));
    return (question) => session.recall(question);
  },
};

describe.each(Object.entries(ASKERS))("%s", (_, askerOf) => {
  const rows = orders(400);
  const best = async (result, query, budget) => (await (await askerOf(withResults(result)))({ query, budget }))[0];

  test("a ref with a query searches that entry alone, and with an offset reads on", async () => {
    const request = withResults(
      ...["K-1111", "K-2222"].map((code) => `${prose(1, 900)}\nThe gate code is ${code}.\n${prose(2, 900)}`),
    );
    const ask = await askerOf(request);
    const { id: ref } = (await ask({ query: "K-2222" }))[0];
    const found = await ask({ ref, query: "gate code" });
    expect(found).toMatchObject([{ id: ref, text: expect.stringContaining("K-2222"), entry: request.messages[5] }]);
    expect(await ask({ ref, query: "zebra" })).toEqual([]);
    const offset = found[0].next;
    expect(await ask({ ref, query: "gate code", offset })).toEqual(await ask({ ref, offset }));
    await expect(ask({ ref: "e2-zzz", query: "gate" })).rejects.toMatchObject({ code: "NOT_FOUND" });
  });

  test.each([
    ["minified JSON", JSON.stringify({ orders: rows })],
    ["indented JSON", JSON.stringify(rows, null, 2)],
    ["JSON Lines", rows.map((row) => JSON.stringify(row)).join("\n")],
    ["CSV", [Object.keys(rows[0]), ...rows.map(Object.values)].join("\n")],
  ])("%s comes as whole rows under their header, and stays exact by ref", async (_, result) => {
    const ask = await askerOf(withResults(result));
    const found = await ask({ query: "ORD-1234", budget: 600 });
    expect(found[0].text).toContain("ORD-1234");
    for (const { text, offset, next } of found) {
      const lines = text
        .replaceAll("|", ",")
        .replace(/^,|,$|"/gm, "")
        .split("\n");
      const [header, ...body] = lines.filter((line) => !/^(orders:|[-,]+)$/.test(line));
      expect([header, offset, next]).toEqual(["id,status,total,tracking", undefined, undefined]);
      expect(rows.map((row) => Object.values(row).join())).toEqual(expect.arrayContaining(body));
    }
    expect(o200k(textsOf(found).join("\n"))).toBeLessThanOrEqual(600);
    expect(textsOf(await ask({ ref: found[0].id }))).toEqual([result]);
  });

  test("a nested record comes with the record that it belongs to", async () => {
    for (const about of ["Short.", "Long words. ".repeat(20)]) {
      const customers = [0, 200].map((n) => ({ id: `CUS-${n}`, about, more: about, orders: rows.slice(n, n + 200) }));
      const { text } = await best(JSON.stringify(customers), "ORD-1333");
      expect(text).toMatch(/CUS-200.*ORD-1333/s);
      expect(text).not.toContain("CUS-0");
    }
  });

  test("escapes in a record hide no word", async () => {
    const result = JSON.stringify([...rows, { ...rows[0], id: "ORD-9", status: "late\nstuck in Münster" }]);
    for (const query of ["stuck", "Münster"])
      expect((await best(result.replace("ü", "\\u00fc"), query)).text).toContain("ORD-9");
  });

  test("a page comes as its words under their heading", async () => {
    const sections = Array.from(
      { length: 40 },
      (_, n) => `<h2>Plan ${n}</h2><p class="x">It costs <b>${n + 700}</b> euros.</p>`,
    );
    const { text } = await best(`<html><body>${sections.join("")}</body></html>`, "733");
    expect(text).toContain("## Plan 33\nIt costs 733 euros.");
  });

  test("other text comes as whole lines, at exact offsets", async () => {
    const log = Array.from({ length: 60 }, (_, n) => `${n} worker ${"busy ".repeat((n * 37) % 250)}done`).join("\n");
    const found = await (await askerOf(withResults(log)))({ query: "worker" });
    expect(found.length).toBeGreaterThan(3);
    for (const { text, offset, next } of found) {
      expect(log.slice(offset, next)).toBe(text);
      expect(text).toMatch(/^\d+ worker .*done\n?$/s);
    }
  });

  test("a record that is over the budget says that it was cut short, and splits no value", async () => {
    const record = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`field${n}`, 123_456_789]));
    expect((await best(JSON.stringify(record), "field0", 40)).text).toMatch(/:123456789 \[… cut short\]$/);
  });

  test("an attachment is named, and its original is in the entry", async () => {
    const file = { filename: "q3.pdf", file_data: `data:application/pdf;base64,${pdf(1)}` };
    const message = {
      role: "user",
      content: [
        { type: "file", file },
        { type: "text", text: "The report." },
      ],
    };
    const ask = await askerOf(requestOf("Be brief.", [message]));
    const named = { text: "The report.\n[document q3.pdf]", attachments: ["document q3.pdf"], entry: message };
    const [found] = await ask({ query: "q3.pdf" });
    expect([found, ...(await ask({ ref: found.id }))]).toMatchObject([named, named]);
  });
});

test("a second search sees an entry that was edited in place, and what a session has logged since", async () => {
  const request = withResults("The code is red.");
  const session = (await testEngine()).session({ user: "u", id: "s", format });
  for (const text of ["The code is red.", "The code is tan."]) {
    request.messages[3].content = text;
    await session.prepare(request);
    expect(textsOf(recall(request, { format, query: "code" }))).toEqual([text]);
    expect(textsOf(await session.recall({ query: "code" }))).toContain(text);
  }
});
