import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { MAIN } from "./cli.ts";

/** Runs `holdall serve` until the test ends. */
export async function serve(upstream, flags = [], env = {}) {
  const child = spawn(process.execPath, [MAIN, "serve", "--upstream", upstream, "--port", "0", ...flags], {
    env: { ...process.env, ...env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const proxy = { child, log: "", exited: once(child, "close") };
  child.stdout.on("data", (text) => {
    proxy.log += text;
  });
  const greeting = String((await once(child.stderr, "data"))[0]);
  const [origin] = /http:\S+\d/.exec(greeting) ?? [];
  if (!origin) throw new Error(greeting);
  return Object.assign(proxy, { origin });
}

/** A request with exactly these bytes and headers. */
export async function post(url, body, headers = {}, options = {}) {
  const bytes = typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body);
  const [response] = await once(request(url, { method: "POST", headers, ...options }).end(bytes), "response");
  const text = String(await buffer(response));
  return { status: response.statusCode, headers: response.headers, text };
}
