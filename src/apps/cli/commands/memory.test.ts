import { expect, test } from "vitest";
import { chatServer } from "../../../../test/chat-server.ts";
import { holdall, holdallAsync } from "../../../../test/cli.ts";
import { STORES, textsOf } from "../../../../test/engines.ts";

test("memory can be written, searched, edited as Markdown, forgotten and erased", async () => {
  const store = await STORES.sqlite();
  const run = (args, input) => holdall(["memory", ...args, "--store", store], input);
  const json = (...args) => JSON.parse(run([...args, "--json"]).stdout);
  expect(json("remember", "Lives", "in", "Oslo.", "--key", "home", "--ttl", "7d")).toMatchObject({
    key: "home",
    expiresAt: expect.any(String),
  });
  expect(run(["import"], `${run(["export"]).stdout.replace("Oslo", "Lima")}- Sings.`).stdout).toBe(
    "2 added, 0 unchanged, 0 forgotten.\n",
  );
  expect(textsOf(json("search", "home"))).toEqual(["Lives in Lima."]);
  expect(run(["list", "--history"]).stdout).toMatch(/superseded +[\d-]+ +home +Lives in Oslo\./);
  expect(json("forget", "--key", "home")).toHaveLength(2);
  expect(run(["erase"]).stderr).toContain("Add --yes");
  expect([json("erase", "--yes"), json("list")]).toEqual([{ erased: "default" }, []]);
});

test("documents can be added, searched, listed and removed, and chat draws on them and on memory", async () => {
  const store = await STORES.sqlite();
  const run = (args, input) => holdall(["docs", ...args, "--store", store], input);
  expect(run(["add", "LICENSE", "docs/replay.png", "--metadata", "kind=legal"])).toMatchObject({
    status: 1,
    stdout: "1 added, 0 changed, 0 unchanged, 0 removed.\n",
    stderr: expect.stringMatching(/^skipped: .*replay.png is not UTF-8 text/),
  });
  run(["add", "-", "--id", "faq"], "Refunds take 14 days.");
  const legal = run(["search", "warranty refunds", "--where", "kind=legal", "--where", "kind=tax"]).stdout;
  expect(legal).toMatch(/^LICENSE#L\d+-L\d+ \(LICENSE, /);
  expect(legal).not.toContain("faq");
  run(["remove", "LICENSE"]);
  expect(JSON.parse(run(["list", "--json"]).stdout)).toMatchObject([{ id: "faq", passages: 1 }]);

  const { baseURL, requests } = await chatServer(({ stream }) =>
    stream ? "OK." : '{"facts": [{"message": 1, "text": "Has a parrot."}]}',
  );
  const chat = (input, ...flags) =>
    holdallAsync(["chat", "--model", "m", "--base-url", baseURL, "--store", store, ...flags], input);
  expect((await chat("/remember Is left-handed.\nI have a parrot.", "--extract")).stderr).toContain(
    "Remembered: Has a parrot.",
  );
  await chat("How do refunds work?");
  for (const text of ["Is left-handed.", "Has a parrot.", "Refunds take 14 days."])
    expect(JSON.stringify(requests.at(-1).body)).toContain(text);
});
