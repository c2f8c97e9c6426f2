import { invalidOption } from "../base/errors.ts";
import { dig } from "../base/json/object.ts";
import { checkOptionNames } from "../base/option-checks.ts";
import type { Memory } from "../engine/memory/memory.ts";
import type { Session } from "../engine/session/session.ts";
import { memorySpecs, recallSpec, type ToolSpec } from "./tools.ts";

export interface ToolOptions {
  /** The adapter's session, if it has one. Without one, recall reads the history of the run that calls it. */
  session?: Session | undefined;
  /** Adds tools to remember, search and forget, for this memory's user. */
  memory?: Memory | undefined;
}

/** `storeless` is the recall tool for when there is no session. */
export function toolSpecs<Context>(options: ToolOptions, storeless: ToolSpec<Context>): ToolSpec<Context>[] {
  checkOptionNames(options, ["session", "memory"]);
  const { session, memory } = options;
  if (session !== undefined && typeof dig(session, "recall") !== "function")
    throw invalidOption("session", session, "what engine.session returns");
  if (memory !== undefined && typeof dig(memory, "remember") !== "function")
    throw invalidOption("memory", memory, "what engine.memory returns");
  const recall = session ? recallSpec<Context>((question) => session.recall(question)) : storeless;
  return [recall, ...(memory ? memorySpecs(memory) : [])];
}
