import { invalidOption } from "../../base/errors.ts";
import { aiSdk } from "./ai-sdk.ts";
import { anthropic } from "./anthropic.ts";
import { gemini } from "./gemini.ts";
import { openAiChat } from "./openai-chat.ts";
import { openAiResponses } from "./openai-responses.ts";
import type { Format, Wire } from "./wire.ts";

const WIRES: Record<Format, Wire> = {
  "openai-chat": openAiChat,
  "openai-responses": openAiResponses,
  anthropic,
  gemini,
  "ai-sdk": aiSdk,
};

export const FORMATS = Object.keys(WIRES) as readonly Format[];

export function wireOf(format: unknown): Wire {
  const known = FORMATS.find((name) => name === format);
  if (!known) throw invalidOption("format", format, `one of ${FORMATS.join(", ")}`);
  return WIRES[known];
}
