// A filter never sees what the model says, but the agent announces the final output of each run. One agent serves many
// runs at once and they may share a context, so a run is known by its agent span, which exists even with tracing off.
import { type Agent, type AgentOutputType, getCurrentSpan } from "@openai/agents";
import type { KeepReply } from "../keep-reply.ts";
import { itemViews } from "./item-view.ts";

const keepers = new WeakMap<object, KeepReply>();
const listenedTo = new WeakSet<object>();

function currentRun(): object | undefined {
  let span = getCurrentSpan() ?? undefined;
  while (span && span.spanData.type !== "agent") span = span.previousSpan;
  return span;
}

function onEnd(_context: unknown, text: string): void {
  const run = currentRun();
  const keep = run && keepers.get(run);
  if (!keep || !text) return;
  keepers.delete(run);
  // The SDK waits for no listener. The write is queued at once, so later calls of the session come after it.
  void keep({ answer: itemViews([{ role: "assistant", content: [{ type: "output_text", text }] }]) });
}

/** Gives `keep` the final output if the current run ends with this model call. */
export function keepFinalOutput<Context>(agent: Agent<Context, AgentOutputType>, keep: KeepReply): void {
  const run = currentRun();
  if (run) keepers.set(run, keep);
  if (listenedTo.has(agent)) return;
  listenedTo.add(agent);
  agent.on("agent_end", onEnd);
}
