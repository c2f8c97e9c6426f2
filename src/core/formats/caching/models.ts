// Which models take cache markers. Most others refuse a request that has one.

const CLAUDE = /claude/i;
const OLD_CLAUDE_ON_BEDROCK = /anthropic\.claude-(v2|instant|3-(haiku|sonnet|opus|5-sonnet))/;

export const refusesMarkers = (model: string): boolean => OLD_CLAUDE_ON_BEDROCK.test(model);

export const isCachingClaude = (model: string): boolean => CLAUDE.test(model) && !refusesMarkers(model);

/** Nova takes no marker among the tools, or in a message that holds a result. */
export const isNova = (model: string): boolean => model.includes("amazon.nova");

/** From GPT-5.6 on, OpenAI matches a prefix only at breakpoints. It sets the last one by itself. */
export const takesBreakpoints = (model: string): boolean => /gpt-(5\.([6-9]|\d\d)|[6-9])/i.test(model);
