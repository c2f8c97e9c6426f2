import { createReadStream } from "node:fs";
import { stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import { HoldallError } from "../../base/errors.ts";
import { systemFault } from "./system-fault.ts";

const OPENING_BYTES = 1024;

export interface OutputKind {
  /** Reads like "a saved router". */
  name: string;
  /** Found near the start of every such file. */
  mark: RegExp;
  mode?: number;
}

/** Before the work, refuses a missing folder, or a file that is not of this kind. Returns what writes the file. */
export async function outputFile(
  path: string,
  { name, mark, mode }: OutputKind,
): Promise<(content: string | string[]) => Promise<void>> {
  const fault = systemFault(`write ${path}`);
  await stat(dirname(path)).catch(fault);
  const found = await stat(path).catch(() => undefined);
  const isTaken =
    found?.isFile() &&
    found.size > 0 &&
    !mark.test(await text(createReadStream(path, { end: OPENING_BYTES })).catch(fault));
  if (isTaken)
    throw new HoldallError("CONFLICT", `${path} exists and is not ${name}. Choose another name, or remove it.`);
  return (content) => writeFile(path, content, { mode }).catch(fault);
}
