import { HoldallError } from "./errors.ts";

/** Limits on one input. docs/reference.md states them. */
export const LIMITS = {
  /** Characters of text and bytes of media. */
  size: 512_000_000,
  entries: 200_000,
  depth: 256,
} as const;

export function limitExceeded(limit: keyof typeof LIMITS, place: string): HoldallError {
  const problems = {
    size: `takes the input past ${LIMITS.size} characters. Send media by URL or file id, or start a new conversation`,
    entries: `has more than ${LIMITS.entries} entries. Start a new conversation`,
    depth: `is nested more than ${LIMITS.depth} levels deep, or contains itself. Flatten it`,
  };
  return new HoldallError("LIMIT_EXCEEDED", `${place} ${problems[limit]}.`);
}

export function checkLimit(place: string, found: number, limit: number, unit: string, fix: string): void {
  if (found > limit) throw new HoldallError("LIMIT_EXCEEDED", `${place} has more than ${limit} ${unit}. ${fix}.`);
}
