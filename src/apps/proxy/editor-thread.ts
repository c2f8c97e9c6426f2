// The other end of a lane (lanes.ts).
import { parentPort, workerData } from "node:worker_threads";
import type { EditJob } from "../../adapters/http/edit.ts";
import type { SessionName } from "../../engine/log/log.ts";
import { type EditorSettings, openEditor } from "./editor.ts";

export type Order = { id: number; job: EditJob; session: SessionName | undefined } | "close";

const editor = await openEditor(workerData as EditorSettings);

parentPort?.on("message", async (order: Order) => {
  if (order !== "close")
    return parentPort?.postMessage({ id: order.id, edit: await editor.edit(order.job, order.session) });
  await editor.close();
  parentPort?.close();
});
