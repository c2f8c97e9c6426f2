/** docs/routing.md states these. */
export const LIMITS = {
  intents: 5000,
  /** To learn from, and to calibrate on. */
  examples: 50_000,
  /** Characters of one text. */
  text: 20_000,
  /** Characters of all examples together. */
  size: 10_000_000,
  features: 4_000_000,
} as const;
