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
class Lane {
  readonly #settings: EditorSettings;
  readonly #waiting = new Map<number, (edit: BodyEdit) => void>();
  #worker: Worker | undefined;
  #lastId = 0;

  constructor(settings: EditorSettings) {
    this.#settings = settings;
  }

  edit(job: EditJob, session: SessionName | undefined): Promise<BodyEdit> {
    this.#worker ??= this.#start();
    const id = ++this.#lastId;
    this.#worker.postMessage({ id, job, session } satisfies Order);
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  close(): Promise<unknown> {
    const worker = this.#worker;
    worker?.postMessage("close" satisfies Order);
    return new Promise((resolve) => (worker ? worker.once("exit", resolve) : resolve(undefined)));
  }

  #start(): Worker {
    let failure: unknown;
    return new Worker(new URL("./editor-thread.js", import.meta.url), { workerData: this.#settings })
      .on("message", ({ id, edit }: { id: number; edit: BodyEdit }) => {
        this.#waiting.get(id)?.(edit);
        this.#waiting.delete(id);
      })
      .on("error", (error) => {
        failure = error;
      })
      .on("exit", () => {
        for (const resolve of this.#waiting.values()) resolve(failedEdit(failure));
        this.#waiting.clear();
        this.#worker = undefined;
      });
  }
}

export async function openLanes(settings: EditorSettings): Promise<Editor> {
  const main = await openEditor(settings);
  const [medium, large] = [new Lane(settings), new Lane(settings)];
  return {
    edit: (job, session) =>
      (job.body.length < MEDIUM_BYTES ? main : job.body.length < LARGE_BYTES ? medium : large).edit(job, session),
    recordUsage: main.recordUsage,
    close: async () => void (await Promise.all([main.close(), medium.close(), large.close()])),
  };
}
