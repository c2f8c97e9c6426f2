import type OpenAI from "openai";
import { modelFailed } from "../../../base/errors.ts";
import { firstWords } from "../../../base/text/excerpt.ts";
import { grouped } from "../../../base/text/grouped.ts";
import type { Memory, Session, SessionReport } from "../../../engine/index.ts";
import { picture, warningLines } from "../picture.ts";
import { print, printable, remark } from "../terminal.ts";

type Message = OpenAI.ChatCompletionMessageParam;

const METER_CELLS = 20;
const HELP = `/pin TEXT       keep TEXT in every request of this session; /pin alone lists the pins
/unpin ID       remove a pin
/remember TEXT  keep a fact for all your sessions
/compact        summarise now, and cut at the next message
/context        show what the last request held
/exit           leave; the session is saved`;

function meter({ tokens: { after, budget }, cut }: SessionReport): string {
  const filled = Math.round((after / budget) * METER_CELLS);
  return `[${"█".repeat(filled)}${"·".repeat(METER_CELLS - filled)}] ${grouped(after)} of ${grouped(budget)} tokens${cut ? ", just cut" : ""}`;
}

/** Does what one line of input asks for. */
export type Chat = (line: string, signal: AbortSignal) => Promise<void>;

export function createChat(session: Session, memory: Memory, client: OpenAI, model: string, messages: Message[]): Chat {
  let lastReport: SessionReport | undefined;

  async function run(command: string, argument: string, signal: AbortSignal): Promise<string> {
    switch (command) {
      case "pin":
        if (argument) return `Pinned as ${(await session.pin(argument)).id}.`;
        return (await session.pins()).map(({ id, text }) => `${id}: ${text}`).join("\n") || "Nothing is pinned.";
      case "unpin":
        return session.unpin(argument).then(() => "Unpinned.");
      case "remember":
        return `Remembered as ${(await memory.remember(argument)).id}.`;
      case "compact": {
        const { summary, warnings } = await session.compact({ signal });
        return (
          warnings[0]?.message ??
          (summary ? `From the next cut on, the summary is:\n${summary}` : "There is nothing to summarise yet.")
        );
      }
      case "context":
        if (!lastReport) return "Nothing has been sent yet.";
        return [
          ...picture(lastReport),
          ...lastReport.notes.map(({ id, text }) => `note ${id}: ${firstWords(text, 60)}`),
        ].join("\n");
      default:
        return HELP;
    }
  }

  async function send(content: string, signal: AbortSignal): Promise<void> {
    const question: Message = { role: "user", content };
    const { request, report } = await session.prepare({ model, messages: [...messages, question] });
    const { text, usage } = await stream(request, signal);
    if (!text.trim())
      throw modelFailed("The model call", signal.aborted ? "it was interrupted" : "the answer was empty");
    const answer: Message = { role: "assistant", content: text };
    await session.append([answer], { usage });
    messages.push(question, answer);
    const earlier = new Set(lastReport && warningLines(lastReport));
    remark([meter(report), ...warningLines(report).filter((line) => !earlier.has(line))].join("\n"));
    lastReport = report;
  }

  /** An interrupted stream ends quietly, with what has come so far. */
  async function stream(
    request: { model: string; messages: Message[] },
    signal: AbortSignal,
  ): Promise<{ text: string; usage: unknown }> {
    const reply: { text: string; usage: unknown } = { text: "", usage: undefined };
    try {
      const body = { ...request, stream: true, stream_options: { include_usage: true } } as const;
      for await (const { choices, usage } of await client.chat.completions.create(body, { signal })) {
        const delta = choices[0]?.delta.content ?? "";
        process.stdout.write(printable(delta));
        reply.text += delta;
        reply.usage = usage ?? reply.usage;
      }
    } catch (cause) {
      if (!signal.aborted) throw modelFailed(`The call to ${new URL(client.baseURL).origin}`, cause);
    } finally {
      if (reply.text) print("");
    }
    return reply;
  }

  return async (line, signal) => {
    // A path such as /etc/hosts is a message.
    const [, command, argument = ""] = /^\/([a-z]+)(?:\s+(.*))?$/s.exec(line) ?? [];
    if (command === undefined) return send(line, signal);
    remark(await run(command, argument, signal));
  };
}
