import { getSystemErrorMap } from "node:util";
import { HoldallError } from "../../base/errors.ts";

/** Turns the operating system's refusal into a coded error. `attempt` reads like "read notes.txt". */
export const systemFault =
  (attempt: string) =>
  (cause: NodeJS.ErrnoException): never => {
    if (cause.errno === undefined) throw cause;
    const reason = getSystemErrorMap().get(cause.errno)?.[1] ?? cause.message;
    throw new HoldallError("NOT_FOUND", `Cannot ${attempt}: ${reason}.`, { cause });
  };
