// Small conversations for the tests of what a cut keeps.
import { pack } from "../src/core/index.ts";
import { DIALECTS } from "./dialects.ts";
import { SYSTEM } from "./histories.ts";

export const code = (name, lines) =>
  Array.from({ length: lines }, (_, i) => `  const ${name}Total${i} = sumOf(${name}Rows, ${i * 3});`).join("\n");

/** Builders and a packer for one format. */
export function scenesIn(format) {
  const dialect = DIALECTS[format];
  let calls = 0;
  const act = (name, args, result, text = undefined) =>
    dialect.step({ text, calls: [{ id: `c${++calls}`, name, args, result }] });
  const packed = (entries, budget, options = {}) =>
    pack(dialect.request(SYSTEM, entries), { format, model: dialect.model, budget, ...options });
  const viewsOf = ({ request }) => request[dialect.field].map(dialect.view);
  const textOf = (result) =>
    viewsOf(result)
      .flatMap(({ texts, results }) => [...texts, ...results.map(({ text }) => text)])
      .join("\n");
  return {
    user: dialect.user,
    say: (text) => dialect.step({ text }),
    act,
    /** Steps that each read a file of about 450 tokens. */
    work: (steps) =>
      Array.from({ length: steps }, () => act("read", { path: `lib/m${calls}.js` }, code(`m${calls}`, 25))).flat(),
    packed,
    viewsOf,
    textOf,
    sent: (entries, budget = 6000, options = {}) => textOf(packed(entries, budget, options)),
  };
}

export const digestIn = (text) => /<holdall-digest>.*<\/holdall-digest>/s.exec(text)?.[0] ?? "";
