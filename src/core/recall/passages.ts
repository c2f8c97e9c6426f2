// Makes passages and pages of an entry's text, wherever the entry is kept.
import { HoldallError, invalidOption } from "../../base/errors.ts";
import { codePointStart } from "../../base/text/boundary.ts";
import { attachmentName } from "../digest/lines.ts";
import type { Piece, Role } from "../formats/index.ts";
import type { Passage } from "../search/passage.ts";
import type { Tokenizer } from "../tokens/counter.ts";
import { fitToTokens } from "../tokens/fit.ts";
import type { Chunk } from "./chunks.ts";

export const DEFAULT_QUERY_BUDGET = 2000;
const SOURCES: Record<Role, string> = { system: "system", user: "user", model: "assistant", tool: "tool" };

/** What all the passages of one entry share. */
export type Heading = Omit<Passage, "text">;

export function headingOf(id: string, { role, pieces }: { role: Role; pieces: readonly Piece[] }): Heading {
  const attachments = pieces.filter(({ media }) => media).map(attachmentName);
  return { id, source: SOURCES[role], ...(attachments.length > 0 && { attachments }) };
}

/** `textLength` is that of the entry's whole text. */
export function partOf(heading: Heading, { text, offset }: Chunk, textLength: number): Passage {
  if (offset === undefined) return { ...heading, text };
  const end = offset + text.length;
  return { ...heading, text, offset, ...(end < textLength && { next: end }) };
}

/** The part of an entry's text from `offset` that fits the budget. Pages join up to the exact text. */
export function pageOf(whole: Passage, offset: number, budget: number | undefined, count: Tokenizer): Passage {
  if (offset > whole.text.length)
    throw invalidOption("offset", offset, `at most ${whole.text.length}, the length of this entry's text`);
  const start = codePointStart(whole.text, offset);
  const rest = whole.text.slice(start);
  const page = (text: string): Passage => partOf(whole, { text, offset: start }, whole.text.length);
  if (budget === undefined || (rest.length <= budget * 16 && count(rest) <= budget)) return page(rest);
  const text = fitToTokens((length) => rest.slice(0, codePointStart(rest, length)), count, budget, rest.length);
  if (!text)
    throw new HoldallError("BUDGET_TOO_SMALL", `A budget of ${budget} tokens holds none of this text. Raise it.`);
  return page(text);
}
