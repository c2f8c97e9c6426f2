// A thread that ends its process when that grows too large. The heap's limit is not enough: a parser keeps
// its stack outside the heap, and the parser's own thread cannot look up from it.
import { workerData } from "node:worker_threads";

const EVERY_MS = 10;

setInterval(() => {
  if (process.memoryUsage.rss() > (workerData as number)) process.kill(process.pid, "SIGKILL");
}, EVERY_MS);
