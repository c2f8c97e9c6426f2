const REASONS = /(^|\/)(o\d|gpt-([5-9]|\d\d\b)|gemini-(2\.5|[3-9]))/;
const REASONING_TOKENS = 8000;

/** The output limit that leaves `maxTokens` for the reply. Reasoning models spend theirs on thinking first. */
export const outputLimit = (model: string, maxTokens: number): number =>
  maxTokens + (REASONS.test(model) ? REASONING_TOKENS : 0);
