// The one-call pattern: the model answers and rewrites its own memory, so the prompt stays flat however long the chat.

import { HoldallError } from "../../base/errors.ts";
import { dig, parseJson, stringOr } from "../../base/json/object.ts";
import { headAndTail } from "../../base/text/boundary.ts";
import { withoutSecrets } from "../../base/text/secrets.ts";
import type { Warning } from "../../base/warnings.ts";
import { wireOf } from "../../core/formats/index.ts";
import { pinsText } from "../../core/outline/marks.ts";
import { type LlmReply, requireLlm } from "../llm/llm.ts";
import { objectInReply, promptSize, quoted } from "../llm/prompts.ts";
import { commit } from "../log/commit.ts";
import { branchTo, type Log, type SessionName } from "../log/log.ts";
import { type ChatMemory, chatMemoryOf, settled, withShown } from "../log/records.ts";
import { pinnedFacts } from "../memory/fact.ts";
import { readShown } from "../memory/forgotten.ts";
import type { Guard } from "../store/guard.ts";
import { extendedBranch, newEntries } from "./append.ts";
import { allScopesOf, type PrepareOptions } from "./prepare/options.ts";
import type { Services } from "./services.ts";
import { speechesIn, speechLine } from "./summary/transcript.ts";

export interface RespondOptions {
  /** The application's system prompt. */
  system?: string | undefined;
  signal?: AbortSignal | undefined;
}

export interface Responded {
  answer: string;
  /** As it now stands. */
  memory: ChatMemory;
  /** `MEMORY_UNCHANGED` if the model's memory was malformed or too large. */
  warnings: Warning[];
}

const EMPTY = chatMemoryOf(() => []);
const MOST_MEMORY_TOKENS = 1000;
const MOST_REPLY_TOKENS = 4096;
const LEAST_REPLY_TOKENS = 200;
/** "Yes, the second one" needs the exchange before it. */
const RECENT_CHARACTERS = 800;

// It gives no example, because small models copy one into the memory.
const INSTRUCTIONS = `You see only your memory and the last exchange of this conversation, so whatever the memory lacks is lost.
Reply with one JSON object and nothing else. It has two fields:
"answer": what you, the assistant, say back to the user.
"memory": the whole updated memory, with "facts", "preferences" and "goals", each a list of short strings about the user. Keep what still holds, add what the user has just told you, and remove what they corrected or finished.
The shape is: {"answer": "...", "memory": {"facts": [], "preferences": [], "goals": []}}`;

async function lastExchange(log: Log): Promise<string> {
  const speeches = (await readShown(log, branchTo(log.head).slice(-2))).flatMap(speechesIn);
  const lines = speeches.slice(-2).map(({ speaker, text: said }) => {
    const text = withoutSecrets(said);
    const isLong = text.length > RECENT_CHARACTERS;
    return speechLine({ speaker, text: isLong ? headAndTail(text, RECENT_CHARACTERS, () => " […] ") : text });
  });
  return lines.join("").trimEnd();
}

function memoryIn(value: unknown): ChatMemory | undefined {
  const isStrings = (list: unknown): boolean => Array.isArray(list) && list.every((item) => typeof item === "string");
  if (!Object.keys(EMPTY).every((field) => isStrings(dig(value, field)))) return undefined;
  return chatMemoryOf((field) => [...new Set((value as ChatMemory)[field].map((item) => item.trim()).filter(Boolean))]);
}

/** From JSON that is broken, as by a quote that is not escaped, or cut off after the answer. */
function salvagedAnswer(text: string): string {
  const start = /"answer"\s*:\s*"/.exec(text);
  if (!start) return text.startsWith("{") ? "" : text;
  const rest = text.slice(start.index + start[0].length);
  const end = rest.search(/"\s{0,16}(,\s{0,16}"memory"|\}\s{0,16}$)/);
  const escaped = rest
    .slice(0, Math.max(0, end))
    .replace(/\\.|["\n\t]/g, (found) => (found.length > 1 ? found : JSON.stringify(found).slice(1, -1)));
  return stringOr(parseJson(`"${escaped}"`));
}

function answerIn({ text }: LlmReply): string {
  const answer = stringOr(objectInReply(text)?.answer, salvagedAnswer(text));
  if (answer.trim()) return answer;
  throw new HoldallError("MODEL_FAILED", "The model's reply held no answer. The memory and the history are unchanged.");
}

/** Applies only what the model changed, so that another call's changes in the meantime stay. */
function merged(current: ChatMemory, seen: ChatMemory, written: ChatMemory): ChatMemory {
  return chatMemoryOf((field) => {
    const kept = written[field].filter((item) => !seen[field].includes(item) || current[field].includes(item));
    return [...new Set([...kept, ...current[field].filter((item) => !seen[field].includes(item))])];
  });
}

interface Asked extends RespondOptions, Pick<PrepareOptions, "format" | "pins" | "memory"> {
  text: string;
}

/** If a fact is forgotten while the model answers, the reply may hold it, so the model is asked again without it. */
export async function respond(services: Services, name: SessionName, asked: Asked): Promise<Responded> {
  const guard = await services.logs.guard(name);
  return guard.redoing(() => respondOnce(services, guard, name, asked));
}

async function respondOnce(services: Services, guard: Guard, name: SessionName, asked: Asked): Promise<Responded> {
  const { text, system, signal, format, pins = [], memory: usesMemory } = asked;
  const model = requireLlm(services.model, "respond");
  const { state, recent } = await services.logs.use(name, async (log) => ({
    state: log.state,
    recent: await lastExchange(log),
  }));
  const seen = state.memory ?? EMPTY;
  const remembered = await pinnedFacts(services.store, allScopesOf(name.user, usesMemory));
  const pinned = [...pins, ...[...state.pins, ...remembered].map((pin) => pin.text)];
  const memoryCap = Math.min(MOST_MEMORY_TOKENS, model.window / 5);
  const advice =
    promptSize(JSON.stringify(seen)) > memoryCap * 0.75
      ? "The memory is nearly full: merge or drop what matters least."
      : "";
  const call = {
    system: [system, pinned.length > 0 && pinsText(pinned), INSTRUCTIONS].filter(Boolean).join("\n\n"),
    prompt: [
      quoted("memory", JSON.stringify(seen)),
      advice,
      recent && quoted("last-exchange", recent),
      `The user says: ${JSON.stringify(text)}`,
      "Answer the user, and update the memory.",
    ]
      .filter(Boolean)
      .join("\n\n"),
    json: true,
  };
  const maxTokens = Math.min(MOST_REPLY_TOKENS, model.window - promptSize(call.system + call.prompt) - 20);
  if (maxTokens < LEAST_REPLY_TOKENS)
    throw new HoldallError(
      "BUDGET_TOO_SMALL",
      `The message and system prompt leave no room to answer in the llm's window of ${model.window} tokens. Shorten them, or set llm.contextWindow.`,
    );

  await guard.check();
  const reply = await model.ask({ ...call, maxTokens }, signal);
  const answer = answerIn(reply);
  const written = reply.truncated ? undefined : memoryIn(objectInReply(reply.text)?.memory);
  const fault = written
    ? promptSize(JSON.stringify(written)) > memoryCap && "was too large"
    : "was missing or malformed";
  const record = async (log: Log): Promise<Responded> => {
    const current = log.state.memory ?? EMPTY;
    const memory = written && !fault ? merged(current, seen, written) : current;
    const used = log.format ?? format ?? "openai-chat";
    const entries = newEntries([wireOf(used).say("user", text), wireOf(used).say("model", answer)]);
    const next = withShown({ ...settled(log.state), memory }, remembered);
    await commit(guard, log, { branch: extendedBranch(log, entries, used), state: next });
    const warnings = fault
      ? [{ code: "MEMORY_UNCHANGED", message: `The memory in the model's reply ${fault}, so the old one was kept.` }]
      : [];
    return { answer, memory: structuredClone(memory), warnings };
  };
  return services.logs.use(name, record, guard);
}
