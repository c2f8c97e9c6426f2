// Generated conversations, played out call by call as an application would.

import fc from "fast-check";
import { LRUCache } from "lru-cache";
import { DIALECTS, isClaudes } from "./dialects.ts";
import { lengthOf } from "./length.ts";
import { prefixSignature } from "./provider-rules.ts";

export const SYSTEM = "You are a careful assistant.";
const WORDS = 'the build failed after deploy cache größe naïve 注文 確認 😀 👩‍👩‍👧 "quoted" a\\b line\n tab\t'.split(
  " ",
);

function writeProse(seed, words) {
  const word = (i) => {
    const pick = (Math.imul(seed * 7919 + i + 1, 2654435761) >>> 8) % 997;
    return pick % 29 === 0 ? `ORD-${seed}${pick}` : pick % 31 === 0 ? `src/m${pick}.ts` : WORDS[pick % WORDS.length];
  };
  return [`#${seed}`, ...Array.from({ length: words }, (_, i) => word(i)), "end"].join(" ");
}

/** Many tests build a history anew for each call. */
const written = new LRUCache({
  maxSize: 2 ** 23,
  sizeCalculation: (text) => text.length,
  memoMethod: (_key, _stale, { context }) => writeProse(...context),
});

/** Distinct text of about `words` words, with ids and paths in it. */
export const prose = (seed, words) => written.memo(`${seed} ${words}`, { context: [seed, words] });

const size = (usual, most) =>
  fc.oneof({ weight: 6, arbitrary: fc.nat(usual) }, { weight: 1, arbitrary: fc.integer({ min: usual, max: most }) });
const rarely = (times) => fc.nat(times - 1).map((n) => n === times >> 1);

const call = fc.record({ args: size(4, 400), result: size(250, 3000), image: rarely(20), sameId: rarely(4) });

/** A move is a model's step, and what the user's side adds before the next call. */
const move = fc.record({
  calls: fc.oneof(fc.array(call, { minLength: 1, maxLength: 4 }), fc.constant([])),
  text: size(40, 500),
  thinks: fc.boolean(),
  user: size(30, 300),
  image: rarely(25),
  interjects: rarely(8),
  system: rarely(25),
  important: rarely(12),
});

export const scripts = (length) => fc.array(move, { minLength: length, maxLength: length });

function entriesOf(format, move, n, signature) {
  const dialect = DIALECTS[format];
  const calls = move.calls.map(({ args, result, image, sameId }, i) => ({
    // Real logs reuse ids.
    id: sameId ? `call_${i}` : `call_${n}_${i}`,
    name: "read",
    args: { path: `src/file${n}_${i}.ts`, body: prose(n + 300, args) },
    result: prose(n * 10 + i + 1000, result),
    image,
  }));
  const text = calls.length === 0 || move.text % 2 ? prose(n + 600, move.text) : undefined;
  const entries = dialect.step({ text, calls, signature, thinking: move.thinks ? prose(n + 900, 30) : undefined });
  if (calls.length === 0 || move.interjects) {
    const [message] = dialect.user(prose(n, move.user), move.image);
    const sharesEntry = isClaudes(format) && calls.length > 0;
    if (sharesEntry) entries.at(-1).content.push(dialect.user(prose(n, move.user), true)[0].content.at(-1));
    else entries.push(message);
  }
  if (move.important) entries.at(-1).important = true;
  return move.system && dialect.system ? [...entries, ...dialect.system(`Rule ${n} applies.`)] : entries;
}

/** Calls `send` with every prefix at which the model runs. It returns what was sent, which signs the next thinking. */
export async function play(format, script, send) {
  const dialect = DIALECTS[format];
  let entries = dialect.user("Please fix the build of project Halyard.");
  for (const [n, move] of script.entries()) {
    const sent = await send(dialect.request(SYSTEM, entries), n);
    const signature = isClaudes(format) ? prefixSignature(sent) : `sig${n}`;
    entries = [...entries, ...entriesOf(format, move, n + 1, signature)];
  }
}

/** An agent's run in plain steps, for tests that need only length. */
export function toolLoop(format, steps, words = 200) {
  const dialect = DIALECTS[format];
  const step = (n) =>
    dialect.step({ calls: [{ id: `c${n}`, name: "read", args: { path: `src/f${n}.ts` }, result: prose(n, words) }] });
  return dialect.request(SYSTEM, [
    ...dialect.user("Fix the build."),
    ...Array.from({ length: steps }, (_, n) => step(n)).flat(),
  ]);
}

/** A chat of `turns` user messages, ending on the last of them. */
export function chat(format, turns, words = 20) {
  const dialect = DIALECTS[format];
  const turn = (n) => [
    ...(n > 1 ? dialect.step({ text: `Answer ${n - 1}. ${prose(n + 500, words)}` }) : []),
    ...dialect.user(`Question ${n}. ${prose(n, words)}`),
  ];
  return dialect.request(SYSTEM, Array.from({ length: turns }, (_, n) => turn(n + 1)).flat());
}

export function deepFreeze(value) {
  if (typeof value === "object" && value !== null && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

/** Settings for a property test. HOLDALL_SEED and HOLDALL_RUNS, a multiplier, widen the search. */
export function runs(count) {
  const { HOLDALL_SEED = 1, HOLDALL_RUNS = 1 } = process.env;
  const length = lengthOf({ full: count, quick: count > 2 ? Math.ceil(count / 2) : count });
  return { seed: Number(HOLDALL_SEED), numRuns: length * Number(HOLDALL_RUNS), endOnFailure: true };
}

export const byCharacters = (text) => text.length / 3;

export const someOptions = fc.record(
  {
    budget: fc.integer({ min: 3600, max: 6000 }),
    pins: fc.constant(["Deploy key: dk_live_7Qx2", "Answer in French."]),
    digest: fc.constantFrom("message", "pair", false),
    window: fc.oneof(
      fc.constant(undefined),
      fc.record({ turns: fc.integer({ min: 1, max: 6 }) }),
      fc.record({ entries: fc.integer({ min: 1, max: 20 }) }),
    ),
    maxResultTokens: fc.integer({ min: 1, max: 2000 }),
    tokenizer: fc.constant(byCharacters),
  },
  { requiredKeys: ["budget"] },
);
