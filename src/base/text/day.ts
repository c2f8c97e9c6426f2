/** The day in UTC, as 2026-03-09. */
export const dayOf = (at: Date | number): string => new Date(at).toISOString().slice(0, 10);
