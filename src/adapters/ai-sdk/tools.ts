import type { JsonObject } from "../../base/json/object.ts";
import { recall } from "../../core/recall/recall.ts";
import { type ToolOptions, toolSpecs } from "../tool-specs.ts";
import { recallSpec, runTool, type ToolSpec } from "../tools.ts";
import { providerPrompt } from "./provider-prompt.ts";

interface Execution {
  messages: readonly unknown[];
}

/** A Standard Schema, which both versions take without a helper of their own. */
interface InputSchema {
  "~standard": {
    version: 1;
    vendor: string;
    validate(value: unknown): { value: unknown };
    jsonSchema: { input(): JsonObject; output(): JsonObject };
  };
}

export type Tool = {
  description: string;
  inputSchema: InputSchema;
  execute(input: unknown, execution: Execution): Promise<string>;
};

function asTool(spec: ToolSpec<Execution>): Tool {
  // The SDK edits the schema that it is given.
  const copy = (): JsonObject => structuredClone(spec.schema);
  return {
    description: spec.description,
    inputSchema: {
      // The tool checks its own arguments, in words that the model can act on.
      "~standard": {
        version: 1,
        vendor: "holdall",
        validate: (value) => ({ value }),
        jsonSchema: { input: copy, output: copy },
      },
    },
    execute: async (input, execution) => (await runTool(spec, input, execution)).text,
  };
}

/** The recall tool, and with `memory` the memory tools, to spread into `tools`. */
export function holdallTools(options: ToolOptions = {}): Record<string, Tool> {
  const storeless = recallSpec<Execution>((question, { messages }) =>
    recall(providerPrompt(messages), { format: "ai-sdk", ...question }),
  );
  return Object.fromEntries(toolSpecs(options, storeless).map((spec) => [spec.name, asTool(spec)]));
}
