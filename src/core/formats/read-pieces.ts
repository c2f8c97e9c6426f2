import type { JsonObject } from "../../base/json/object.ts";
import type { Piece, Role } from "./piece.ts";
import type { Wire } from "./wire.ts";

export interface Reading {
  role: Role;
  pieces: Piece[];
}

/** Checks and reads an entry, for callers that need no token counts. */
export function readPieces(wire: Wire, entry: JsonObject, place = "entry"): Reading {
  const reading: Reading = { role: wire.roleOf(entry, place), pieces: [] };
  wire.walk(entry, place, (piece) => void reading.pieces.push(piece));
  return reading;
}
