// How well the router does on labelled data. Run: node bench/router.mjs FOLDER [--embedder]
// Each .json file in the folder has lists of { text, intent }: train and val, and optionally test, and for text that
// is out of scope, oos_train and oos_val or oos_test. CLINC150 and Banking77 have that shape.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { localEmbedder } from "../dist/adapters/models/local.js";
import { createRouter } from "../dist/router/index.js";

const JOINERS = [
  " and ",
  ", and also ",
  ". ",
  "? Also, ",
  " then ",
  ", ",
  " plus ",
  "; ",
  " ",
  "\n",
  " & ",
  " as well as ",
  ". One more thing: ",
  " - oh and ",
  " but first ",
  " and after that ",
];
const JOINED_MESSAGES = 800;
/** Intents, and examples of each. */
const SMALL_ROUTERS = [
  [2, 3],
  [5, 5],
  [10, 3],
  [10, 10],
];
const DRAWS = 10;

let seed = 1;
function anyOf(list) {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return list[Math.floor((seed / 2 ** 32) * list.length)];
}

function sample(list, count) {
  const chosen = new Set();
  while (chosen.size < Math.min(count, list.length)) chosen.add(anyOf(list));
  return [...chosen];
}

function byIntent(rows) {
  const intents = Object.create(null);
  for (const { text, intent } of rows) {
    intents[intent] ??= [];
    intents[intent].push(text);
  }
  return intents;
}

function joined(rows, count) {
  return Array.from({ length: count }, (_, i) => {
    const first = anyOf(rows);
    const second = anyOf(rows.filter(({ intent }) => intent !== first.intent));
    return { text: first.text + JOINERS[i % JOINERS.length] + second.text };
  });
}

/** Adds a mark for each message to the lists in `marks`. */
async function mark(marks, router, { inScope, outOfScope, twoRequests }) {
  const add = (name, holds) => marks.set(name, [...(marks.get(name) ?? []), holds]);
  for (const { text, intent } of inScope) {
    const route = await router.route(text);
    add("routed %", route.intent === intent);
    add("misrouted %", route.kind === "match" && route.intent !== intent);
  }
  for (const { text } of outOfScope) add("refused %", (await router.route(text)).kind !== "match");
  for (const { text } of twoRequests) add("joined unmatched %", (await router.route(text)).kind !== "match");
  return marks;
}

const percentages = (marks) =>
  Object.fromEntries(
    [...marks].map(([name, list]) => [name, Number(((100 * list.filter(Boolean).length) / list.length).toFixed(1))]),
  );

async function measure(name, set, embedder) {
  const half = (side) => set.val.filter((_, i) => i % 2 === side);
  const inScope = set.test ?? half(1);
  const outOfScope = set.oos_test ?? set.oos_val ?? [];
  const intents = byIntent(set.train);
  const rows = {};

  const start = performance.now();
  const router = await createRouter({ intents, embedder });
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  const megabytes = (JSON.stringify(router.save()).length / 1e6).toFixed(1);
  console.error(`${name}: learnt ${set.train.length} examples in ${seconds} s; saved, it takes ${megabytes} MB`);
  const messages = { inScope, outOfScope, twoRequests: joined(inScope, JOINED_MESSAGES) };
  rows["all, defaults"] = percentages(await mark(new Map(), router, messages));
  await router.calibrate([...half(0), ...(set.oos_train ?? []).map(({ text }) => ({ text, intent: null }))]);
  rows["all, calibrated"] = percentages(await mark(new Map(), router, messages));

  for (const [intentCount, exampleCount] of SMALL_ROUTERS) {
    const marks = new Map();
    for (let draw = 0; draw < DRAWS; draw++) {
      const names = sample(Object.keys(intents), intentCount);
      const few = Object.fromEntries(names.map((intent) => [intent, sample(intents[intent], exampleCount)]));
      const own = (set.test ?? set.val).filter(({ intent }) => names.includes(intent));
      await mark(marks, await createRouter({ intents: few, embedder }), {
        inScope: sample(own, 60),
        outOfScope: sample(outOfScope, 50),
        twoRequests: joined(own, 2 * JOINERS.length),
      });
    }
    rows[`${intentCount} intents of ${exampleCount}, defaults`] = percentages(marks);
  }
  console.log(name);
  console.table(rows);
}

/** The same texts come up again and again. */
function remembering(embedder) {
  const known = new Map();
  return {
    id: embedder.id,
    async embed(texts, as) {
      for (const text of texts) if (!known.has(text)) known.set(text, (await embedder.embed([text], as))[0]);
      return texts.map((text) => known.get(text));
    },
  };
}

const { values, positionals } = parseArgs({ allowPositionals: true, options: { embedder: { type: "boolean" } } });
const [folder] = positionals;
if (!folder) {
  console.error("Usage: node bench/router.mjs FOLDER [--embedder]");
  process.exit(1);
}
const embedder = values.embedder ? remembering(await localEmbedder()) : undefined;
for (const file of readdirSync(folder).filter((name) => name.endsWith(".json")))
  await measure(basename(file, ".json"), JSON.parse(readFileSync(join(folder, file), "utf8")), embedder);
