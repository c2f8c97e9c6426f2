// A client's request for the summary that will replace its history gets the model's whole window.
import type { Compaction } from "../../adapters/http/edit.ts";
import type { AdapterOptions } from "../../adapters/packer.ts";
import { type JsonObject, objectsIn } from "../../base/json/object.ts";
import { type Format, readPieces, wireOf } from "../../core/formats/index.ts";
import { CARRIER, NO_LIMIT } from "../../core/options/budget.ts";
import { COMPACTION_ITEM, COMPACTION_REQUEST } from "../../core/outline/conventions.ts";
import { totalTokens } from "../../core/outline/turns.ts";
import { readKnown } from "../../core/pack/owners.ts";
import { pack } from "../../core/pack/pack.ts";
import { createJob } from "../../core/planner/index.ts";

/** The instruction stands near the start of its text. Further on it is a quote, as in a pasted log. */
const INSTRUCTION_LENGTH = 2000;
/** Only a margin for the count's error is kept, since the default budget already leaves room for the output limit. */
const COMPACTION_HEADROOM = 0.05;

/** Whether the client asks for the summary that will replace its history. A tool's result cannot ask for it. */
export function isCompaction(request: JsonObject, format: Format): boolean {
  const wire = wireOf(format);
  for (const entry of objectsIn(wire.open(request).entries).toReversed()) {
    const { role, pieces } = readPieces(wire, entry);
    if (role === "model") return false;
    if (entry.type === COMPACTION_ITEM) return true;
    const texts = pieces.filter(({ kind }) => kind === "text");
    if (texts.some(({ text }) => COMPACTION_REQUEST.test(text.slice(0, INSTRUCTION_LENGTH)))) return true;
  }
  return false;
}

/** The summary outlasts the history, so nothing is shortened that the model's window can take. */
export function forCompaction(request: JsonObject, format: Format, usual: AdapterOptions): Compaction {
  const conversation = readKnown(request, { format, model: usual.model });
  const { settings } = createJob(conversation, { ...usual, [CARRIER]: { mostTokens: NO_LIMIT } });
  const { model, toolRules, dense } = usual;
  const byAuto = settings.auto && pack(request, { format, model, toolRules, dense, budget: "auto" }).report.tokens;
  const wasCut =
    totalTokens(conversation) > settings.budget ||
    usual.maxResultTokens !== undefined ||
    (byAuto !== undefined && byAuto.after !== byAuto.before);
  const unlimited = { budget: undefined, room: undefined, budgets: undefined, maxResultTokens: undefined };
  return {
    options: { ...usual, ...unlimited, headroom: COMPACTION_HEADROOM },
    // Such thinking was signed against the packed requests, which this one does not extend.
    dropThinking: wasCut && conversation.meter.family.bindsThinking === true,
    wasCut,
  };
}
