import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { openEngine } from "../src/engine/index.ts";
import { envWith, scratchFolder } from "./cli.ts";
import { has } from "./needs.ts";

/** Each makes an empty store that is removed in the end, and returns its location. */
export const STORES = {
  sqlite: async () => join(scratchFolder(), "store.db"),
  ...(has("postgres") && {
    postgres: async () => `${process.env.HOLDALL_TEST_POSTGRES_URL}?schema=test_${randomBytes(6).toString("hex")}`,
  }),
};

/** An engine that is closed after the test. */
export async function testEngine(options = {}) {
  const engine = await openEngine({ store: ":memory:", ...options });
  onTestFinished(() => engine.close());
  return engine;
}

/** Arguments that make Node run `body` against the built package, with `openEngine` and `input` in scope. */
export function programArguments(body, input) {
  const source = `import { openEngine } from "holdall/engine"; const input = JSON.parse(process.argv[1]); await (${body})(input, openEngine);`;
  return ["--input-type=module", "--eval", source, JSON.stringify(input)];
}

/** Runs an async function in a new process, and returns the JSON that it prints. It can use no variable from outside. */
export async function inNewProcess(body, input) {
  const { stdout } = await promisify(execFile)(process.execPath, programArguments(body, input), {
    maxBuffer: 2 ** 28,
    env: envWith(),
  });
  return stdout ? JSON.parse(stdout) : undefined;
}

/** A model that records its calls and answers with `reply`. */
export function scriptedLlm(reply, contextWindow = 8000) {
  const calls = [];
  const llm = async (call) => {
    const answer = await reply(call, calls.push(call));
    return typeof answer === "string" ? { text: answer } : answer;
  };
  return Object.assign(llm, { contextWindow, calls });
}

export const codesOf = ({ report }) => report.warnings.map(({ code }) => code);
export const coded = (code) => ({ name: "HoldallError", code });

/** A stand-in for tests of storage, not of meaning: texts are alike when they share one of these topics. */
export function topicEmbedder(id = "topics", topics = [/car|automobile/i, /cat|feline/i, /./]) {
  const texts = [];
  const embed = async (batch, as) => {
    if (as === "passage") texts.push(...batch);
    return batch.map((text) =>
      Float32Array.from(topics, (topic) => Number(topic === topics.find((each) => each.test(text)))),
    );
  };
  return { id, embed, texts };
}

export const textsOf = (items) => items.map(({ text }) => text);
