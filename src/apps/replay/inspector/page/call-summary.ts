// The picked call in words: its size, where it first differs from the call before, and what its action lacked.
import { counted, grouped } from "../../../../base/text/grouped.ts";
import { dollars, percent } from "../../columns.ts";
import { bareIds, lacksAnything } from "../../needs.ts";
import type { ReplayedCall } from "../../run.ts";
import { button, element, paragraph } from "./dom.ts";
import { exactly } from "./query.ts";
import { digestAt, fateOf, lengthAt, staysAt, type View } from "./view.ts";

const MOST_VALUES = 20;

function firstChange(view: View): string {
  const { call } = view;
  const [before, now] = [staysAt(view, call - 1), staysAt(view, call)];
  const [oldDigest, digest] = [digestAt(view, call - 1), digestAt(view, call)];
  const after = digest === oldDigest ? undefined : (digest ?? oldDigest)?.after;
  for (let index = view.conversation.lead; index < lengthAt(view, call - 1); index++) {
    const [was, is] = [before.get(index), now.get(index)];
    const change = !was ? "restored" : was.edits && is ? "shortened anew" : fateOf(is);
    if (was !== is) return `at entry ${index}, which is ${change}`;
    if (index === after)
      return `at the end of entry ${index}, where the digest is ${!digest ? "removed" : oldDigest ? "rewritten" : "added"}`;
  }
  return "where the earlier history was left out";
}

function difference(view: View, { cut }: ReplayedCall): HTMLElement {
  const { call, result } = view;
  const [from, to] = [lengthAt(view, call - 1), lengthAt(view, call) - 1];
  if (call === 0) return paragraph("This is the first call, so nothing is cached.");
  if (!cut)
    return paragraph(`It extends call ${grouped(call)}: nothing differs before the new entries ${from} to ${to}.`);
  const why =
    cut.by === "compaction"
      ? "The provider compacted the history, and ignores what came before."
      : `With the new entries${digestAt(view, call - 1) ? " and the digest's allowance" : ""} it needed ${grouped(cut.needed)} tokens, ${grouped(cut.needed - result.totals.budget)} over the budget.`;
  return paragraph(
    element("strong", {}, "A cut."),
    ` It first differs from call ${grouped(call)} ${firstChange(view)}. ${why}`,
  );
}

/** Each value is a button that searches for exactly it. */
function valueList(view: View, values: readonly string[]): (HTMLElement | string)[] {
  return [
    ...values
      .slice(0, MOST_VALUES)
      .flatMap((value) => [" ", button(element("code", {}, value), () => view.search(exactly(value)))]),
    values.length > MOST_VALUES ? ` and ${grouped(values.length - MOST_VALUES)} more` : "",
  ];
}

function nextAction(view: View, call: ReplayedCall): HTMLElement[] {
  const { needs = [], quotedLines = 0 } = view.conversation.calls[view.call] ?? {};
  if (needs.length === 0 && quotedLines === 0) return [];
  const lines = (count: number): string => (count > 0 ? ` ${counted(count, "quoted line")}` : "");
  if (!lacksAnything(call))
    return [paragraph("The next action was backed. It used:", ...valueList(view, needs), lines(quotedLines))];

  const { missing, missingLines } = call;
  const alarm = (text: string): HTMLElement => element("strong", { className: "alarm" }, text);
  const ids = bareIds(call);
  return [
    missing.length > 0 &&
      paragraph(alarm("The next action used values that were not visible:"), ...valueList(view, missing)),
    ids.length > 0 &&
      paragraph(
        alarm(`The next action lacked the ${ids.length > 1 ? "records" : "record"} of`),
        ...valueList(view, ids),
      ),
    missingLines > 0 &&
      paragraph(alarm(`The next action lacked${lines(missingLines)}`), ` of ${grouped(quotedLines)}.`),
  ].filter((line) => line !== false);
}

export function callSummary(view: View): HTMLElement[] {
  const { calls, costs, totals } = view.result;
  const call = calls[view.call] as ReplayedCall;
  const cost = costs?.[view.call];
  const layers = Object.entries(call.layers).map(([layer, tokens]) => `${layer} ${grouped(tokens)}`);
  const refusal = totals.policy === "holdall" ? ", so pack refuses with BUDGET_TOO_SMALL" : "";
  const overflow = ` It is ${grouped(call.tokens - totals.budget)} tokens over the budget${refusal}.`;
  return [
    paragraph(
      `Call ${grouped(view.call + 1)}: ${grouped(call.tokens)} tokens (${layers.join(", ")}), `,
      `${percent(call.cached / call.tokens)} cached${cost === undefined ? "" : `, ${dollars(cost)}`}.`,
      call.tokens > totals.budget ? element("strong", { className: "alarm" }, overflow) : "",
    ),
    difference(view, call),
    ...nextAction(view, call),
  ];
}
