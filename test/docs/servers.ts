// Starts a server as a page says to, uses it once, and stops it.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished } from "vitest";
import { PASSWORD } from "../postgres.ts";
import { post } from "../proxies.ts";

export async function probeProxy({ exports, text }, sandbox) {
  // npm would not pass the signal on.
  const command = text.replace("npm start --silent --", "holdall");
  const { child, done } = sandbox.start(sandbox.redirect(`${exports}exec ${command} --port 0`));
  const listening = new Promise((resolve) =>
    child.stderr.on("data", (said) => /^Listening on /m.test(said) && resolve(/http:[\d/.:]+/.exec(said)[0])),
  );
  const origin = await Promise.race([listening, done]);
  const headers = {
    authorization: "Bearer test",
    "holdall-token": PASSWORD,
    ...(text.includes("--store") && { "holdall-user": "u1", "holdall-session": "probe" }),
  };
  const body = { model: "gpt-4o", messages: [{ role: "user", content: "Hello." }] };
  expect(await post(`${origin}/v1/chat/completions`, body, headers)).toMatchObject({
    status: 200,
    headers: { "holdall-status": expect.stringMatching(/^(packed|unchanged)$/) },
    text: expect.stringContaining("Done."),
  });
  child.kill("SIGTERM");
  await done;
}

/** The page must name exactly the tools that the server has. */
export async function probeMcp({ text }, { cwd, env }, markdown) {
  const client = new Client({ name: "docs", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport({ ...JSON.parse(text).mcpServers.holdall, cwd, env }));
  const { tools } = await client.listTools();
  expect(new Set(tools.map(({ name }) => name))).toEqual(new Set(markdown.match(/\bholdall_\w+/g)));
}
