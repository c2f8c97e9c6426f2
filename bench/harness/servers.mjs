// The processes that the proxy benchmarks use. Run as a program, this file is the upstream or the bare proxy.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Agent, createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const HERE = fileURLToPath(import.meta.url);
const MAIN = fileURLToPath(new URL("../../dist/apps/cli/main.js", import.meta.url));
const agent = new Agent({ keepAlive: true });

/** The events of one stream, and the size of each. */
export const STREAM = { events: 250, bytes: 8192 };

async function start(args) {
  const child = spawn(process.execPath, args, { stdio: ["ignore", "ignore", "pipe"] });
  process.on("exit", () => child.kill("SIGKILL"));
  const greeting = String((await once(child.stderr, "data"))[0]);
  const [origin] = /http:\S+\d/.exec(greeting) ?? [];
  if (!origin) throw new Error(greeting);
  return { origin, pid: child.pid };
}

export const startUpstream = () => start([HERE, "upstream"]);
export const startBareProxy = (upstream) => start([HERE, "bare", upstream.origin]);
export const startHoldall = (upstream, flags) =>
  start([MAIN, "serve", "--upstream", upstream.origin, "--port", "0", ...flags]);

/** Empty for a process that has just ended. */
function processFile(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** The proxy's, then each editor's, on Linux. Pages that they share, such as Node's own code, count in each. */
export function residentMegabytes({ pid }) {
  const editors = processFile(pid, `task/${pid}/children`).split(" ").filter(Boolean);
  const kilobytesOf = (each) => Number(/VmRSS:\s*(\d+)/.exec(processFile(each, "status"))?.[1] ?? 0);
  return [pid, ...editors].map((each) => Math.round(kilobytesOf(each) / 1024));
}

export async function send({ origin }, body, headers = {}) {
  const [response] = await once(
    request(`${origin}/v1/chat/completions`, { method: "POST", agent, headers }).end(body),
    "response",
  );
  if (response.statusCode !== 200 || response.headers["holdall-reason"])
    throw new Error(`${response.statusCode} ${response.headers["holdall-reason"]}`);
  return response;
}

export const exchange = async (...given) => buffer(await send(...given));

const ROLES = {
  /** It reads a body without parsing it, so a smaller one gains little. */
  async upstream(incoming, response) {
    await once(incoming.resume(), "end");
    if (!incoming.headers["x-stream"]) return response.end('{"choices":[]}');
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (let event = 0; event < STREAM.events; event++) {
      if (!response.write(`data: ${"x".repeat(STREAM.bytes - 8)}\n\n`)) await once(response, "drain");
      await sleep(20);
    }
    response.end();
  },
  async bare(incoming, response) {
    const body = JSON.stringify(JSON.parse(await buffer(incoming)));
    await pipeline(await send({ origin: process.argv[3] }, body), response);
  },
};

if (process.argv[1] === HERE) {
  const server = createServer({ keepAliveTimeout: 600_000 }, ROLES[process.argv[2]]);
  server.listen(0, "127.0.0.1", () => console.error(`http://127.0.0.1:${server.address().port}`));
}
