const REASONS = /(^|\/)(o\d|gpt-([5-9]|\d\d\b)|gemini-(2\.5|[3-9]))/;
const REASONING_TOKENS = 8000;

export const isReasoningModel = (model: string): boolean => REASONS.test(model);

/** The output limit that leaves `maxTokens` for the reply. Reasoning models spend theirs on thinking first. */
export const outputLimit = (model: string, maxTokens: number, reasons = isReasoningModel(model)): number =>
  maxTokens + (reasons ? REASONING_TOKENS : 0);
