// How models differ in what they read of a history, and in what they accept. docs/counting.md lists the same.

/** These are not shown the reasoning that precedes the user's newest message. Later models are, and so may be any other. */
const DROPS_OLD_REASONING = [
  /(^|[/:])o\d\b|codex-mini|gpt-5(-[1-5])?(?!-?\d{1,3}\b)\b/,
  /claude-3|sonnet-4(-[05])?(-20|@|-v|$)|opus-4(-[01])?(-20|@|-v|$)|haiku-4/,
  /gemini-(2|3-(flash|pro))\b/,
];

/** Mistral's lines: Mistral, Mixtral, Ministral, Devstral, Codestral, Pixtral and so on. */
const MISTRAL = /[a-z][sx]tral\b/i;

export function dropsOldReasoning(model: string | undefined): boolean {
  const name = model?.toLowerCase().replaceAll(".", "-") ?? "";
  return DROPS_OLD_REASONING.some((pattern) => pattern.test(name));
}

export const refusesUserAfterResult = (model: string | undefined): boolean => MISTRAL.test(model ?? "");
