// Generated text. The same seed always gives the same text.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export function randomFrom(seed) {
  let state = Math.imul(seed + 1, 2654435761) >>> 1 || 1;
  return (below) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
}

const SYLLABLES = "con ter ing re pro de ment al in ex com per ion or at en ver lo ma ti".split(" ");
const pick = randomFrom(0);
const WORDS = Array.from({ length: 20_000 }, () =>
  Array.from({ length: 1 + pick(3) }, () => SYLLABLES[pick(20)]).join(""),
);

/** Text in which a few words are common and most are rare, as in real text. */
export function words(random, count) {
  return Array.from({ length: count }, () => WORDS[Math.floor(WORDS.length ** (random(1000) / 1000)) - 1]).join(" ");
}

let corpus;

/** Real source code, as a coding agent would read it: that of some installed dependencies. */
export function code(random, length) {
  corpus ??= ["openai/src", "kysely/dist/esm", "commander/lib"]
    .map((folder) => fileURLToPath(new URL(`../../node_modules/${folder}`, import.meta.url)))
    .flatMap((folder) =>
      readdirSync(folder, { recursive: true })
        .sort()
        .map((name) => join(folder, name)),
    )
    .filter((path) => /\.[jt]s$/.test(path))
    .map((path) => readFileSync(path, "utf8"))
    .join("\n");
  const start = random(corpus.length - length);
  return corpus.slice(start, start + length).toWellFormed();
}
