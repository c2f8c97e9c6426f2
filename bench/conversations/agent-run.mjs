// A generated agent run in the neutral form. Its rates and sizes follow recorded coding and support agents.
import { assistantMessage, callPart, resultMessage, systemMessage, textPart, userMessage } from "./messages.mjs";
import { code, randomFrom, words } from "./text.mjs";

const CHANCE = { userSpeaks: 0.08, parallel: 0.08, comment: 0.5, reuse: 0.85, ownValue: 0.55, veryOld: 0.01 };
/** Characters in a result: log-normal, so that one in a hundred is over twenty times the median. */
const RESULT = { median: 650, spread: 1.5, most: 50_000 };
const CODE_NAME = /\b[a-z]+(?:[A-Z_][a-z]+)+\b/g;

class Agent {
  #random;
  #calls = 0;
  /** For each step, the values that the agent wrote and those that it was shown. */
  #steps = [];

  constructor(seed) {
    this.#random = randomFrom(seed);
  }

  #uniform = () => (1 + this.#random(1e6)) / (1e6 + 1);
  chance = (share) => this.#uniform() < share;
  #anyOf = (list) => list[this.#random(list.length)];
  prose = (least, most) => `${words(this.#random, least + this.#random(most - least))}.`;
  #word = () => words(this.#random, 1);
  #path = () => `src/${this.#word()}/${this.#word()}-${this.#word()}.ts`;
  #id = () => `${this.#anyOf(["ord", "usr", "job"])}_${(36 ** 5 + this.#random(2e9)).toString(36)}`;

  #resultLength() {
    const normal = Math.sqrt(-2 * Math.log(this.#uniform())) * Math.cos(2 * Math.PI * this.#uniform());
    return Math.min(RESULT.most, Math.ceil(RESULT.median * Math.exp(RESULT.spread * normal)));
  }

  /** A value from an earlier step. Distances follow a power law, and any value in a result is as likely as another. */
  #reused() {
    const { length } = this.#steps;
    const back = this.chance(CHANCE.veryOld) ? this.#random(length) : Math.floor(this.#uniform() ** -0.9) - 1;
    const { wrote, shown } = this.#steps[length - 1 - (back % length)];
    return this.#anyOf(shown.length === 0 || (wrote.length > 0 && this.chance(CHANCE.ownValue)) ? wrote : shown);
  }

  #output(toolName) {
    const length = this.#resultLength();
    if (toolName === "read") {
      const text = code(this.#random, length);
      return { text, values: text.match(CODE_NAME) ?? [] };
    }
    if (toolName === "edit") return { text: this.prose(4, 40), values: [] };
    const [lines, values] = [[], []];
    for (let left = length; left > 0; left -= lines.at(-1).length) {
      const value = toolName === "query" ? this.#id() : this.#path();
      values.push(value);
      lines.push(
        toolName === "query"
          ? JSON.stringify({ id: value, status: this.#word(), total: this.#random(9999), note: this.prose(3, 20) })
          : `${value}:${1 + this.#random(400)}: ${code(this.#random, 120).replace(/\s+/g, " ")}`,
      );
    }
    return { text: toolName === "query" ? `[${lines.join()}]` : lines.join("\n"), values };
  }

  request() {
    const shown = [this.#path(), this.#id()];
    this.#steps.push({ wrote: [], shown });
    return userMessage(`${this.prose(5, 40)} See ${shown.join(" and ")}. ${this.prose(3, 20)}`);
  }

  step() {
    const step = { wrote: [], shown: [] };
    const calls = Array.from({ length: this.chance(CHANCE.parallel) ? 2 + this.#random(3) : 1 }, () => {
      const name = this.#anyOf(["read", "read", "search", "query", "edit"]);
      const targets = this.chance(CHANCE.reuse)
        ? Array.from({ length: 1 + this.#random(4) }, () => this.#reused())
        : [this.#path()];
      step.wrote.push(...targets);
      const detail = name === "edit" ? { change: this.prose(20, 200) } : { reason: this.prose(3, 20) };
      return callPart(`call_${this.#calls++}`, name, { targets, ...detail });
    });
    const results = calls.map((call) => {
      const { text, values } = this.#output(call.toolName);
      step.shown.push(...values);
      return resultMessage(call, text);
    });
    this.#steps.push(step);
    const comment = this.chance(CHANCE.comment) ? [textPart(this.prose(5, 40))] : [];
    return [assistantMessage([...comment, ...calls]), ...results];
  }
}

/** At least `length` messages. A longer run from the same seed begins with the shorter one. */
export function agentRun(seed, length) {
  const agent = new Agent(seed);
  const messages = [systemMessage(`You are a coding agent. ${agent.prose(300, 400)}`), agent.request()];
  while (messages.length < length) {
    messages.push(...agent.step());
    if (agent.chance(CHANCE.userSpeaks))
      messages.push(assistantMessage([textPart(agent.prose(20, 120))]), agent.request());
  }
  // As if parsed from a request, so that no string is still in pieces.
  return JSON.parse(JSON.stringify(messages));
}
