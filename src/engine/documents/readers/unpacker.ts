// PDF and Office files are read in another process. A small one can unpack to gigabytes, in more ways than a look at it
// can find, and only a process can be held to a limit. PDF.js also changes globals, which are the application's.
// Long texts are read there too, so that the application goes on meanwhile.

import { type ChildProcess, fork } from "node:child_process";
import { existsSync } from "node:fs";
import { HoldallError } from "../../../base/errors.ts";
import { tooLarge, unreadable } from "../../../core/layout/layout.ts";
import { Queues } from "../../store/patience.ts";
import { type Content, type SplitDocument, splitContent } from "./read.ts";
import type { Answer } from "./unpacker-main.ts";

/** By way of the package's top, so that the source finds the built program too. */
const PROGRAM = "../../../../dist/engine/documents/readers/unpacker-main.js";
/** A text cannot swell, and the longest that is taken must fit. */
const MOST_MEGABYTES = { packed: 640, text: 3200 };
/** Of the limit on the whole process, so that garbage is collected before that is reached. */
const HEAP_SHARE = 5 / 8;
/** Reading this much takes about as long as starting a process does. */
const LONGEST_QUICK_TEXT = 1_000_000;
const MOST_SECONDS = 300;
/** Starting takes longer than reading a usual file, so the process waits this long for another. */
const IDLE_MS = 2000;
/** What a large file took is not given back at once, and must not count against the next. */
const LARGE_BYTES = 5_000_000;

let idle: { child: ChildProcess; timer: NodeJS.Timeout } | undefined;
const turns = new Queues();
let readsTextsHere = false;

/** For a process that is itself held to a limit on memory, which another process would escape. */
export function readTextsHere(): void {
  readsTextsHere = true;
}

function takeIdle(): ChildProcess | undefined {
  const waiting = idle;
  idle = undefined;
  clearTimeout(waiting?.timer);
  return waiting?.child.connected && !waiting.child.killed ? waiting.child : undefined;
}

function start(megabytes: number): ChildProcess {
  const child = fork(new URL(PROGRAM, import.meta.url), [String(megabytes * 2 ** 20)], {
    execArgv: [`--max-old-space-size=${megabytes * HEAP_SHARE}`],
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  // While it reads, the deadline's timer keeps the application alive. While it is idle, nothing should.
  child.unref();
  child.channel?.unref();
  return child;
}

function whyItEnded(code: number | null, megabytes: number): HoldallError {
  // The guard kills it, and a full heap aborts it.
  if (code === null || code === 134) return tooLarge(`takes more than ${megabytes} MB of memory to unpack`);
  return unreadable("could not be read: the process that reads it failed. If you bundle Holdall, mark it as external.");
}

function answerOf(child: ChildProcess, content: Content, megabytes: number): Promise<Answer> {
  let deadline: NodeJS.Timeout;
  return new Promise<Answer>((resolve, reject) => {
    const late = (): void => reject(tooLarge(`takes more than ${MOST_SECONDS} seconds to read`));
    deadline = setTimeout(late, MOST_SECONDS * 1000);
    child.on("message", resolve);
    child.on("exit", (code) => reject(whyItEnded(code, megabytes)));
    child.on("error", ({ message }) => reject(unreadable(`could not be read: ${message}.`)));
    // If the document cannot be sent, the process has ended, and that says why.
    child.send?.(content, () => {});
  }).finally(() => clearTimeout(deadline));
}

async function read(content: Content): Promise<SplitDocument> {
  const isText = "text" in content;
  // A bundled application has no such program, and needs none for a text.
  const hasProgram = import.meta.url && existsSync(new URL(PROGRAM, import.meta.url));
  if (isText && (readsTextsHere || !hasProgram)) return splitContent(content);
  const megabytes = MOST_MEGABYTES[isText ? "text" : "packed"];
  const child = (!isText && takeIdle()) || start(megabytes);
  const answer = await answerOf(child, content, megabytes).catch((error: unknown) => {
    child.kill("SIGKILL");
    throw error;
  });
  for (const event of ["message", "exit", "error"]) child.removeAllListeners(event);
  if (isText || content.bytes.length > LARGE_BYTES) child.kill();
  else idle = { child, timer: setTimeout(() => child.kill(), IDLE_MS).unref() };
  if ("splits" in answer) return answer;
  throw new HoldallError(answer.code, answer.problem);
}

/** Files take turns, so that the limit on memory holds however many are added at once. */
export function readDocument(content: Content): Promise<SplitDocument> {
  if ("text" in content && content.text.length <= LONGEST_QUICK_TEXT) return splitContent(content);
  return turns.run("", () => read(content));
}
