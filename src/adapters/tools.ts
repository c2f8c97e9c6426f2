// The tools that a model can be given, apart from any framework. The user is fixed here, never chosen by the model.

import { HoldallError } from "../base/errors.ts";
import { isObject, type JsonObject } from "../base/json/object.ts";
import { dayOf } from "../base/text/day.ts";
import type { RecallQuestion } from "../core/recall/recall.ts";
import { recallTool } from "../core/recall/recall-tool.ts";
import { outdatedNote, type Passage } from "../core/search/passage.ts";
import type { Memory } from "../engine/memory/memory.ts";

export interface ToolSpec<Context = void> {
  name: string;
  description: string;
  schema: { type: "object"; properties: Record<string, JsonObject>; required?: string[] };
  /** Gives a value for the model to read as JSON. `context` is whatever the framework passes a tool. */
  run(input: JsonObject, context: Context): Promise<unknown>;
}

/** One answer of a tool. A longer entry comes in pages. */
const ANSWER_TOKENS = 2000;
const MODELS_FAULTS = ["INVALID_OPTIONS", "NOT_FOUND", "LIMIT_EXCEEDED"];

export const textField = (description: string): JsonObject => ({ type: "string", description });

const attachmentsNote = (names: readonly string[]): string =>
  `This tool returns only text, so it cannot return what was attached: ${names.join(", ")}. If you need it, the user can attach it again.`;

/** Without the original entry, which may hold media. */
export function forModel(passages: readonly Passage[]): JsonObject[] {
  return passages.map(({ id, source, speaker, at, supersededAt, text, next, attachments }, i) => ({
    id,
    source,
    speaker,
    date: at && dayOf(at),
    outdated: supersededAt && outdatedNote(dayOf(supersededAt)),
    text,
    next,
    note:
      attachments && passages.findIndex((other) => other.id === id) === i ? attachmentsNote(attachments) : undefined,
  }));
}

/** Runs a tool. A mistake in the arguments goes back to the model, which can correct it. */
export async function runTool<Context>(
  tool: ToolSpec<Context>,
  input: unknown,
  context: Context,
): Promise<{ text: string; failed: boolean }> {
  // Models fill in optional arguments with null or "".
  const given = Object.entries(isObject(input) ? input : {}).filter(
    ([name, value]) => Object.hasOwn(tool.schema.properties, name) && value !== null && value !== "",
  );
  try {
    return { text: JSON.stringify(await tool.run(Object.fromEntries(given), context)), failed: false };
  } catch (error) {
    if (error instanceof HoldallError && MODELS_FAULTS.includes(error.code))
      return { text: `Error: ${error.message}`, failed: true };
    throw error;
  }
}

/** `recall` looks in the conversation that the call belongs to. */
export function recallSpec<Context>(
  recall: (question: RecallQuestion, context: Context) => Passage[] | Promise<Passage[]>,
): ToolSpec<Context> {
  const { name, description, input_schema: schema } = recallTool("anthropic");
  return {
    name,
    description,
    schema,
    run: async ({ ref, offset, query }, context) =>
      forModel(await recall({ ref, offset, query, budget: ANSWER_TOKENS } as RecallQuestion, context)),
  };
}

export function memorySpecs(memory: Memory): ToolSpec<unknown>[] {
  return [
    {
      name: "holdall_remember",
      description: "Saves one lasting fact or preference that the user stated, for later conversations.",
      schema: {
        type: "object",
        properties: {
          text: textField("One short sentence that makes sense alone."),
          kind: { type: "string", enum: ["fact", "preference"] },
          key: textField(
            'For something that has one value at a time, such as "home city". A new value replaces the old.',
          ),
        },
        required: ["text"],
      },
      // A model's words must not inherit a pin.
      run: async ({ text, kind, key }) => {
        const { id } = await memory.remember(text as string, {
          kind: kind as "fact",
          key: key as string,
          pinned: key ? false : undefined,
        });
        return { id };
      },
    },
    {
      name: "holdall_search",
      description: "Searches saved facts about the user, and their past conversations.",
      schema: { type: "object", properties: { query: textField("What to look for.") }, required: ["query"] },
      run: async ({ query }) => forModel(await memory.search(query as string, { budget: ANSWER_TOKENS })),
    },
    {
      name: "holdall_forget",
      description: "Forgets a saved fact for good. Use it only when the user asks. Give either id or key.",
      schema: {
        type: "object",
        properties: {
          id: textField("The id of a search result that starts with fact-. Messages cannot be forgotten."),
          key: textField("The fact's key."),
        },
      },
      run: async (which) => ({ forgotten: (await memory.forget(which as { id: string })).map(({ id }) => id) }),
    },
  ];
}
