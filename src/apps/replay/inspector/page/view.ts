// What is picked, and what follows from it.
import type { Result } from "../../compare.ts";
import type { Digest, Return, Stay } from "../../run.ts";
import type { PageConversation, PageEntry, PagePiece } from "../inspector.ts";

export interface View {
  conversation: PageConversation;
  result: Result;
  /** From 0. People see calls numbered from 1, and entries by their index in the request. */
  call: number;
  pick(call: number): void;
  search(value: string): void;
  /** Opens an entry of the picked call at this text. */
  reveal(index: number, search: string): void;
}

export type Fate = "kept" | "shortened" | "dropped";

export const covers = ({ from, until }: Pick<Stay, "from" | "until">, call: number): boolean =>
  from <= call && call < until;

export const entryAt = ({ conversation }: View, index: number): PageEntry => conversation.entries[index] as PageEntry;

export const lengthAt = ({ conversation }: View, call: number): number => conversation.calls[call]?.length ?? 0;

/** What a call sent of each entry, by index. */
export function staysAt(view: View, call: number): Map<number, Stay> {
  const stays = [...leadingStays(view), ...view.result.stays].filter((stay) => covers(stay, call));
  return new Map(stays.map((stay) => [stay.index, stay]));
}

export function leadingStays({ conversation: { entries, lead, calls } }: View): Stay[] {
  return entries.slice(0, lead).map(({ tokens }, index) => ({ index, tokens, from: 0, until: calls.length }));
}

export const digestAt = ({ result }: View, call: number): Digest | undefined =>
  result.digests.find((digest) => covers(digest, call));

/** What a call sent of all that had come back, by the index of the entry beside it. */
export const returnsAt = ({ result }: View, call: number): Map<number, Return> =>
  new Map(result.returns.filter((each) => covers(each, call)).map((each) => [each.index, each]));

export const fateOf = (stay: Stay | undefined): Fate => (!stay ? "dropped" : stay.edits ? "shortened" : "kept");

/** The text of each piece as it was sent, or null where it was removed. */
export function sentTexts({ pieces }: PageEntry, { edits }: Pick<Stay, "edits">): (string | null)[] {
  return pieces.map(({ text }, i) => (edits?.[i] ? edits[i].to : text));
}

/** What the model reads of a piece that is sent as `text`. Providers hide old reasoning from it. */
export function readTexts({ kind, name = "" }: PagePiece, text: string | null): string[] {
  if (text === null || kind === "reasoning") return [];
  return kind === "call" || kind === "result" ? [text, name] : [text];
}

/** The size of the call before, and that of the entries which have arrived since, as they came. */
export function growthAt(view: View): { before: number; added: number } {
  const { conversation, result, call } = view;
  const arrived = conversation.entries.slice(lengthAt(view, call - 1), lengthAt(view, call));
  return { before: result.calls[call - 1]?.tokens ?? 0, added: arrived.reduce((sum, { tokens }) => sum + tokens, 0) };
}
