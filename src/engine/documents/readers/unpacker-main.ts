// The program of the process that unpacker.ts starts. It answers each order with a layout or a fault.
import { Worker } from "node:worker_threads";
import { HoldallError, messageOf } from "../../../base/errors.ts";
import type { Layout } from "./layout.ts";

export interface Order {
  kind: "pdf" | "docx";
  bytes: Uint8Array;
}

export type Answer = { layout: Layout } | { code: string; problem: string };

async function answer({ kind, bytes }: Order): Promise<Answer> {
  try {
    if (kind === "pdf") return { layout: await (await import("./pdf.ts")).readPdf(bytes) };
    return { layout: (await import("./docx.ts")).readDocx(bytes) };
  } catch (error) {
    if (error instanceof HoldallError) return { code: error.code, problem: error.message };
    return { code: "INVALID_REQUEST", problem: `could not be read: ${messageOf(error)}` };
  }
}

new Worker(new URL("../../memory-guard.js", import.meta.url), { workerData: Number(process.argv[2]) });
process.on("message", async (order: Order) => process.send?.(await answer(order)));
process.on("disconnect", () => process.exit());
// PDF.js leaves promises rejected when it meets damage, and also reports that damage to its caller.
process.on("unhandledRejection", () => {});
