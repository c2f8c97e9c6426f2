// The controls that pick a call: a number, a slider, and buttons that step between cuts and between losses.
import { counted, grouped } from "../../../../base/text/grouped.ts";
import { lacksAnything } from "../../needs.ts";
import type { ReplayedCall } from "../../run.ts";
import { byId } from "./dom.ts";
import type { View } from "./view.ts";

type Test = (call: ReplayedCall) => boolean;

export const isCut: Test = ({ cut }) => cut !== undefined;

const before = ({ result, call }: View, test: Test): number =>
  result.calls.findLastIndex((each, n) => n < call && test(each));

const after = ({ result, call }: View, test: Test): number =>
  result.calls.findIndex((each, n) => n > call && test(each));

const orElse = (call: number, other: number): number => (call < 0 ? other : call);

/** The call that each button leads to, or -1. Losses may be few and far apart, so their buttons wrap round. */
const JUMPS: Record<string, (view: View) => number> = {
  "previous-cut": (view) => before(view, isCut),
  "next-cut": (view) => after(view, isCut),
  "previous-loss": (view) => orElse(before(view, lacksAnything), view.result.calls.findLastIndex(lacksAnything)),
  "next-loss": (view) => orElse(after(view, lacksAnything), view.result.calls.findIndex(lacksAnything)),
};

const number = byId<HTMLInputElement>("call-number");
const slider = byId<HTMLInputElement>("call-slider");

function lossCount({ result, call }: View): string {
  const losses = result.calls.flatMap((each, n) => (lacksAnything(each) ? [n] : []));
  const position = losses.indexOf(call);
  return position < 0
    ? counted(losses.length, "loss", "losses")
    : `loss ${grouped(position + 1)} of ${grouped(losses.length)}`;
}

export function showPicker(view: View): void {
  const { length } = view.result.calls;
  for (const input of [number, slider]) {
    input.max = String(length);
    input.valueAsNumber = view.call + 1;
  }
  byId("call-count").textContent = `of ${grouped(length)}`;
  byId("loss-count").textContent = lossCount(view);
  // A disabled button would lose the keyboard's focus.
  for (const [id, target] of Object.entries(JUMPS)) byId(id).ariaDisabled = String(target(view) < 0);
}

export function wirePicker(current: () => View, slide: (call: number) => void): void {
  number.addEventListener("change", () => current().pick(number.value ? number.valueAsNumber - 1 : current().call));
  slider.addEventListener("input", () => slide(slider.valueAsNumber - 1));
  for (const [id, target] of Object.entries(JUMPS))
    byId(id).addEventListener("click", () => {
      const call = target(current());
      if (call >= 0) current().pick(call);
    });
}
