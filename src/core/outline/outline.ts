import { type Piece, type Role, requireObject, type Wire } from "../formats/index.ts";
import { checkLetters, holdsMark } from "./marks.ts";
import type { Meter } from "./meter.ts";

export interface SizedPiece extends Piece {
  tokens: number;
}

/** One entry as the planner sees it. It depends on the entry's content alone, so it is shared and never changed. */
export interface Outline {
  role: Role;
  pieces: readonly SizedPiece[];
  tokens: number;
  /** It holds a message from the user, perhaps after results. */
  speaks: boolean;
  /** Part of its cost is a guess. */
  unknown: boolean;
  /** It holds a stub or digest from an earlier packing. */
  packed: boolean;
  /** The provider ignores every entry before it. */
  restarts: boolean;
  /** The letters that end its ref. */
  check: string;
}

/** Whether a piece is the speaker's own text or attachment, and no part of a call or result. */
export function isProse(piece: Piece): boolean {
  return piece.kind === "text" || (piece.kind === "media" && !piece.inResult);
}

export function speaksIn({ role, pieces }: { role: Role; pieces: readonly Piece[] }): boolean {
  return role === "user" || (role === "tool" && pieces.some(isProse));
}

/** `sizes` are the pieces' tokens from an earlier reading with the same rules. They spare counting the text. */
export function readOutline(
  value: unknown,
  place: string,
  wire: Wire,
  meter: Meter,
  sizes?: readonly number[],
): Outline {
  const entry = requireObject(value, place);
  const role = wire.roleOf(entry, place);
  const pieces: SizedPiece[] = [];
  let tokens = meter.entry;
  let unknown = false;
  wire.walk(entry, place, (piece) => {
    const known = piece.media || piece.sealed || piece.remote ? undefined : sizes?.[pieces.length];
    const cost = known === undefined ? meter.piece(piece) : { tokens: known, unknown: false };
    // Outlines are cached, and need only a medium's kind.
    if (piece.media) piece.media = { kind: piece.media.kind };
    pieces.push(Object.assign(piece, { tokens: cost.tokens }));
    tokens += cost.tokens;
    unknown ||= cost.unknown;
    return undefined;
  });
  return {
    role,
    pieces,
    tokens,
    speaks: speaksIn({ role, pieces }),
    unknown,
    packed: pieces.some(holdsMark),
    restarts: pieces.some((piece) => piece.restarts),
    check: checkLetters(role, pieces),
  };
}
