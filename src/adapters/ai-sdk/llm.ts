import { dig, objectsIn, stringOr } from "../../json/object.ts";
import type { Llm, LlmCall, LlmReply } from "../../llm/llm.ts";
import { checkOptionNames, checkTokens } from "../../pack/options.ts";
import { modelWindow } from "../../tokens/model-window.ts";
import { checkModel, withRetries } from "./provider-call.ts";

interface Generation {
  prompt: ({ role: "system"; content: string } | { role: "user"; content: { type: "text"; text: string }[] })[];
  maxOutputTokens: number;
  responseFormat: { type: "json" } | { type: "text" };
  abortSignal: AbortSignal;
}

export interface LanguageModel {
  readonly modelId: string;
  doGenerate: (generation: Generation) => PromiseLike<{ content: unknown[]; finishReason: unknown }>;
}

export interface AiSdkLlmOptions {
  /** The context window that the server has loaded. Default: the model's own if it is a vendor's, or else 4,096. */
  window?: number | undefined;
}

/** These models spend their output limit on thinking first. */
const REASONS = /(^|\/)(o\d|gpt-([5-9]|\d\d\b)|gemini-(2\.5|[3-9]))/;
const REASONING_TOKENS = 8000;
/** An open model's window is whatever its server has loaded, however large the catalogue's. */
const HOSTED = /(^|[/.])(o\d|gpt-\d|claude|gemini)/;

/** An `llm` for `openEngine`, from a language model of any AI SDK provider. */
export function aiSdkLlm(model: LanguageModel, options: AiSdkLlmOptions = {}): Llm {
  checkModel(model, "doGenerate", 'openai("gpt-5") or gateway("openai/gpt-5")');
  checkOptionNames(options, ["window"]);
  if (options.window !== undefined) checkTokens("window", options.window);
  const { modelId } = model;

  async function llm({ system, prompt, maxTokens, json, signal }: LlmCall): Promise<LlmReply> {
    const generation: Generation = {
      prompt: [
        { role: "system", content: system },
        { role: "user", content: [{ type: "text", text: prompt }] },
      ],
      maxOutputTokens: maxTokens + (REASONS.test(modelId) ? REASONING_TOKENS : 0),
      responseFormat: { type: json ? "json" : "text" },
      abortSignal: signal,
    };
    const { content, finishReason } = await withRetries(() => model.doGenerate(generation), signal);
    return {
      text: objectsIn(content)
        .map((part) => (part.type === "text" ? stringOr(part.text) : ""))
        .join(""),
      truncated: (dig(finishReason, "unified") ?? finishReason) === "length",
    };
  }
  const window = options.window ?? (HOSTED.test(modelId) ? modelWindow(modelId)?.inputCap : undefined);
  return Object.assign(llm, { window });
}
