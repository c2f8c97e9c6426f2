// The proxy beside one that only parses and forwards, then under many streams, then beside one very large request.
import { setTimeout as sleep } from "node:timers/promises";
import { toolLoop } from "./conversations/tool-loop.mjs";
import { median, millisecondsAsync, ratio } from "./harness/measure.mjs";
import {
  exchange,
  residentMegabytes,
  STREAM,
  send,
  startBareProxy,
  startHoldall,
  startUpstream,
} from "./harness/servers.mjs";

const bodyOf = (messages) => Buffer.from(JSON.stringify({ model: "gpt-4o", messages }));
const SMALL = bodyOf(toolLoop(0, 2));

const upstream = await startUpstream();
const [bare, holdall] = [await startBareProxy(upstream), await startHoldall(upstream, ["--budget", "32000"])];

async function growingConversations() {
  const [bareTimes, holdallTimes] = [[], []];
  for (const seed of [1, 2, 3]) {
    const messages = toolLoop(seed, 580);
    for (let steps = 520; steps < 580; steps++) {
      const body = bodyOf(messages.slice(0, 2 * steps));
      bareTimes.push(await millisecondsAsync(() => exchange(bare, body)));
      holdallTimes.push(await millisecondsAsync(() => exchange(holdall, body)));
    }
  }
  console.log(
    `median latency on growing 1 MB conversations / a bare proxy's: ${ratio(median(holdallTimes), median(bareTimes))}`,
  );
}

async function manyStreams() {
  const resident = () => residentMegabytes(holdall).reduce((sum, each) => sum + each);
  async function isWhole() {
    let bytes = 0;
    for await (const chunk of await send(holdall, SMALL, { "x-stream": "1" })) bytes += chunk.length;
    return bytes === STREAM.events * STREAM.bytes;
  }
  const megabytes = [resident()];
  const sampling = setInterval(() => megabytes.push(resident()), 1000);
  const whole = (await Promise.all(Array.from({ length: 200 }, isWhole))).filter(Boolean).length;
  clearInterval(sampling);
  console.log(
    `streams of 2 MB that arrived whole: ${whole} of 200; resident MB, before and each second: ${megabytes.join(" ")}`,
  );
}

async function besideALargeRequest(seed) {
  const body = bodyOf(toolLoop(seed, 10_500));
  let [large, longest] = [0, 0];
  const sending = millisecondsAsync(() => exchange(holdall, body)).then((time) => {
    large = time;
  });
  while (!large) {
    longest = Math.max(longest, await millisecondsAsync(() => exchange(holdall, SMALL)));
    await sleep(5);
  }
  await sending;
  return ratio(longest, large);
}

await growingConversations();
await manyStreams();
const waits = [await besideALargeRequest(11), await besideALargeRequest(12), await besideALargeRequest(13)];
console.log(`longest wait of a small request / a new 20 MB one, in three runs: ${waits.join(", ")}`);
process.exit();
