// Records, and a conversation in which they are cut and then named again.
import { DIALECTS } from "./dialects.ts";
import { SYSTEM } from "./histories.ts";

export const orders = (count) =>
  Array.from({ length: count }, (_, n) => ({
    id: `ORD-${1000 + n}`,
    status: ["delivered", "shipped", "packed"][n % 3],
    total: `${n * 7 + 11}.50`,
    tracking: `TRK-${(n * 7919 + 104_729).toString(36).toUpperCase()}`,
  }));

export const filler = (n) => `Part ${n}. ${"plain words ".repeat(100)}`;

/** Orders are listed and cut. Then the user and the model name those that no digest has room for, between steps that force more cuts. */
export function namedAgain(format, rounds = 8) {
  const { user, step, request } = DIALECTS[format];
  let calls = 0;
  const call = (name, args, result) => step({ calls: [{ id: `c${++calls}`, name, args, result }] });
  const fill = (count) => Array.from({ length: count }, () => call("read", {}, filler(calls))).flat();
  return request(SYSTEM, [
    ...user("Look after my orders."),
    ...call("list_orders", {}, JSON.stringify(orders(80))),
    ...fill(12),
    ...Array.from({ length: rounds }, (_, n) => [
      ...step({ text: "What next?" }),
      ...user(`Refund ORD-${1075 - n}.`),
      ...call("refund", { order: `ORD-${1075 - n}` }, "ok"),
      ...call("hold", { order: `ORD-${1065 - n}` }, '{"held":true}'),
      ...call("ship", { order: `ORD-${1065 - n}` }, "ok"),
      ...fill(3),
    ]).flat(),
  ]);
}
