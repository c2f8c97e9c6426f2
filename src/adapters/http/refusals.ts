// Reads providers' errors. A gateway passes on any provider's words, so no wording is tied to a format.

/** What an overflow error reveals, in the provider's tokens. */
export interface Overflow {
  limit?: number | undefined;
  /** The prompt's size, where the error gives more than a lower bound. */
  used?: number | undefined;
  /** What the provider set aside for the answer. */
  output?: number | undefined;
}

/** Wordings that give figures come first, since the first match counts. None matches a rate or byte limit. */
const OVERFLOWS = [
  /configured limit of (?<limit>\d+) tokens.{0,40}resulted in (?<used>\d+)/,
  /prompt is too long: (?<used>\d+) tokens > (?<limit>\d+)/,
  /exceed context limit: (?<used>\d+) \+ (?<output>\d+) > (?<limit>\d+)/,
  /token count \((?<used>\d+)\) exceeds the maximum number of tokens allowed \((?<limit>\d+)\)/,
  /maximum context length is (?<limit>\d+) tokens.{0,80}\((?<used>\d+) in the messages, (?<output>\d+) in the completion/,
  /maximum context length is (?<limit>\d+) tokens.{0,80}requested (?<output>\d+) output tokens/,
  /maximum context length is (?<limit>\d+) tokens(?:.{0,80}resulted in (?<used>\d+))?/,
  /"n_prompt_tokens": ?(?<used>\d+),\s*"n_ctx": ?(?<limit>\d+)/,
  /\((?<used>\d+) tokens\) exceeds the available context size \((?<limit>\d+) tokens\)/,
  /maximum prompt length is (?<limit>\d+)(?:.{0,40}contains (?<used>\d+))?/,
  /context_length_exceeded|exceed_context_size_error|exceeds the (available )?context (window|size)|prompt (is )?too long/i,
  /reduce the length of the messages|greater than the context length|input is too long|input token count.{0,40}exceeds/i,
];
const INVALID_THINKING =
  /invalid `?signature`? in `?thinking|(invalid|corrupted) thought.?signature|invalid_encrypted_content/i;

/** Only such statuses can be put right by sending something else. Some local servers use 500. */
export const mayBeRefusal = (status: number): boolean => [400, 404, 413, 422, 500].includes(status);

export function overflowIn(error: string): Overflow | undefined {
  // Go's servers escape these in JSON.
  const text = error.replaceAll("\\u003e", ">");
  const match = OVERFLOWS.map((pattern) => pattern.exec(text)).find(Boolean);
  if (!match) return undefined;
  const figure = (name: string): number | undefined => Number(match.groups?.[name]) || undefined;
  return { limit: figure("limit"), used: figure("used"), output: figure("output") };
}

export const isThinkingError = (error: string): boolean => INVALID_THINKING.test(error);

/** Leaves the same room for the answer as the default headroom does. */
const INPUT_SHARE = 0.8;
const BLIND_SHARE = 0.6;

/** A budget in Holdall's tokens that should fit, after a request of `counted` tokens did not. It is always smaller. */
export function budgetAfter({ limit, used, output = 0 }: Overflow, counted: number): number {
  const room = limit === undefined ? Number.POSITIVE_INFINITY : Math.min(limit * INPUT_SHARE, (limit - output) * 0.95);
  const budget = used ? (counted * room) / used : Math.min(room, counted * BLIND_SHARE);
  return Math.max(1, Math.floor(Math.min(budget, counted * INPUT_SHARE)));
}
