// PDF and Word files are read in another process. A small one can unpack to gigabytes, in more ways than a look at it
// can find, and only a process can be held to a limit. PDF.js also changes globals, which are the application's.
import { type ChildProcess, fork } from "node:child_process";
import { fileURLToPath } from "node:url";
import { HoldallError } from "../../../base/errors.ts";
import { type Layout, tooLarge, unreadable } from "./layout.ts";
import type { Answer, Order } from "./unpacker-main.ts";

/** By way of the package's top, so that the source finds the built program too. */
const PROGRAM = "../../../../dist/engine/documents/readers/unpacker-main.js";
const MOST_MEGABYTES = 640;
/** Below the limit on the whole process, so that garbage is collected before that is reached. */
const HEAP_MEGABYTES = 400;
const MOST_SECONDS = 300;
/** Starting takes longer than reading a usual file, so the process waits this long for another. */
const IDLE_MS = 2000;
/** What a large file took is not given back at once, and must not count against the next. */
const LARGE_BYTES = 5_000_000;

let idle: { child: ChildProcess; timer: NodeJS.Timeout } | undefined;
let lastReading: Promise<unknown> = Promise.resolve();

function takeProcess(): ChildProcess {
  const waiting = idle;
  idle = undefined;
  clearTimeout(waiting?.timer);
  if (waiting?.child.connected && !waiting.child.killed) return waiting.child;
  const child = fork(fileURLToPath(new URL(PROGRAM, import.meta.url)), [String(MOST_MEGABYTES * 2 ** 20)], {
    execArgv: [`--max-old-space-size=${HEAP_MEGABYTES}`],
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  // While it reads, the deadline's timer keeps the application alive. While it is idle, nothing should.
  child.unref();
  child.channel?.unref();
  return child;
}

function whyItEnded(code: number | null): HoldallError {
  // The guard kills it, and a full heap aborts it.
  if (code === null || code === 134) return tooLarge(`takes more than ${MOST_MEGABYTES} MB of memory to unpack`);
  return unreadable("could not be read: the process that reads it failed. If you bundle Holdall, mark it as external.");
}

function answerOf(child: ChildProcess, order: Order): Promise<Answer> {
  let deadline: NodeJS.Timeout;
  return new Promise<Answer>((resolve, reject) => {
    const late = (): void => reject(tooLarge(`takes more than ${MOST_SECONDS} seconds to read`));
    deadline = setTimeout(late, MOST_SECONDS * 1000);
    child.on("message", resolve);
    child.on("exit", (code) => reject(whyItEnded(code)));
    child.on("error", ({ message }) => reject(unreadable(`could not be read: ${message}.`)));
    // If the order cannot be sent, the process has ended, and that says why.
    child.send?.(order, () => {});
  }).finally(() => clearTimeout(deadline));
}

async function read(order: Order): Promise<Layout> {
  const child = takeProcess();
  const answer = await answerOf(child, order).catch((error: unknown) => {
    child.kill("SIGKILL");
    throw error;
  });
  for (const event of ["message", "exit", "error"]) child.removeAllListeners(event);
  if (order.bytes.length > LARGE_BYTES) child.kill();
  else idle = { child, timer: setTimeout(() => child.kill(), IDLE_MS).unref() };
  if ("layout" in answer) return answer.layout;
  throw new HoldallError(answer.code, answer.problem);
}

/** Files take turns, so that the limit on memory holds however many are added at once. */
export function unpack(order: Order): Promise<Layout> {
  const reading = lastReading.then(() => read(order));
  lastReading = reading.then(
    () => {},
    () => {},
  );
  return reading;
}
