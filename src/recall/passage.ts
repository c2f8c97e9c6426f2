export interface Passage {
  /** For a passage of a conversation, the ref of its entry. */
  id: string;
  /** The text as it was, unescaped. */
  text: string;
  /** Who wrote it: `user`, `assistant`, `system` or `tool`. */
  source: string;
  /** The original entry, media included. */
  entry?: unknown;
  /** When it was stored, where that is known. */
  at?: Date;
  /** How well it matches the query. Higher is better; scores compare only within one result. */
  score?: number;
  /** Where `text` starts in the entry's whole text, in characters. */
  offset?: number;
  /** The `offset` to ask for next. Absent when the entry's text ends here. */
  next?: number;
}
