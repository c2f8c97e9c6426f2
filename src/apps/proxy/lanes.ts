// Counting is synchronous. Requests are sorted by size into threads, so that a large one never holds up a much smaller one.
import { Worker } from "node:worker_threads";
import { type BodyEdit, type EditJob, failedEdit } from "../../adapters/http/edit.ts";
import type { SessionName } from "../../engine/log/log.ts";
import { type Editor, type EditorSettings, openEditor } from "./editor.ts";
import type { Order } from "./editor-thread.ts";

/** Smaller bodies stay on the main thread. */
const MEDIUM_BYTES = 128 * 1024;
const LARGE_BYTES = 4 * 2 ** 20;

/** One worker thread. It starts when first needed, and again after a crash. */
function createLane(settings: EditorSettings) {
  const waiting = new Map<number, (edit: BodyEdit) => void>();
  let worker: Worker | undefined;
  let lastId = 0;

  function edit(job: EditJob, session: SessionName | undefined): Promise<BodyEdit> {
    worker ??= start();
    const id = ++lastId;
    worker.postMessage({ id, job, session } satisfies Order);
    return new Promise((resolve) => waiting.set(id, resolve));
  }

  function close(): Promise<unknown> {
    worker?.postMessage("close" satisfies Order);
    return new Promise((resolve) => (worker ? worker.once("exit", resolve) : resolve(undefined)));
  }

  function start(): Worker {
    let failure: unknown;
    return new Worker(new URL("./editor-thread.js", import.meta.url), { workerData: settings })
      .on("message", ({ id, edit }: { id: number; edit: BodyEdit }) => {
        waiting.get(id)?.(edit);
        waiting.delete(id);
      })
      .on("error", (error) => {
        failure = error;
      })
      .on("exit", () => {
        for (const resolve of waiting.values()) resolve(failedEdit(failure));
        waiting.clear();
        worker = undefined;
      });
  }

  return { edit, close };
}

export async function openLanes(settings: EditorSettings): Promise<Editor> {
  const main = await openEditor(settings);
  const [medium, large] = [createLane(settings), createLane(settings)];
  return {
    edit: (job, session) =>
      (job.body.length < MEDIUM_BYTES ? main : job.body.length < LARGE_BYTES ? medium : large).edit(job, session),
    recordUsage: main.recordUsage,
    close: async () => void (await Promise.all([main.close(), medium.close(), large.close()])),
  };
}
