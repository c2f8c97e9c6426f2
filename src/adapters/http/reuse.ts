// How much of a request the call before it had already sent, which is what a provider's cache can serve.
import { type JsonObject, objectsIn } from "../../base/json/object.ts";
import { type Format, wireOf } from "../../core/formats/index.ts";
import type { Report } from "../../core/planner/index.ts";

/** The tokens that the previous call's request shares with this one, without packing and with it. */
export interface Reuse {
  before: number;
  after: number;
}

export function reuseOf(request: JsonObject, format: Format, report: Report): Reuse {
  const wire = wireOf(format);
  const entries = objectsIn(wire.open(request).entries);
  const isModel = (index: number): boolean => index >= 0 && wire.roleOf(entries[index] ?? {}, "entry") === "model";
  // What is new starts with the model's last output, which may be several entries.
  let firstNew = entries.findLastIndex((_, index) => isModel(index));
  if (firstNew < 0) return { before: 0, after: 0 };
  while (isModel(firstNew - 1)) firstNew--;
  const added = report.entries.slice(firstNew).reduce((sum, { tokens }) => sum + tokens, 0);
  const { before, after } = report.tokens;
  return { before: Math.max(0, before - added), after: report.cut ? report.layers.policy : Math.max(0, after - added) };
}
