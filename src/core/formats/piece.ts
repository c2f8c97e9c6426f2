import { stringifyExact } from "../../base/json/exact.ts";
import type { Media } from "../tokens/media.ts";

/** `tool` is an entry that holds results. In some formats it may hold the user's words as well. */
export type Role = "system" | "user" | "model" | "tool";

/** One part of an entry, in terms that every format shares. */
export interface Piece {
  /** `opaque` is anything that Holdall only counts and passes on. */
  kind: "text" | "call" | "result" | "media" | "reasoning" | "opaque";
  /** What the model reads: prose, arguments, output, or the text of a document. */
  text: string;
  /** Links a result to its call. Logs reuse ids, so only the nearest open call matches. */
  id?: string;
  /** A result that may say nothing of its call. It then answers the first that is open. */
  pairsByOrder?: boolean;
  /** The tool's name. */
  name?: string;
  /** `text` is serialised JSON. An edit of a call's arguments must be JSON too. */
  json?: boolean;
  media?: Media;
  /** An attachment's own name. */
  fileName?: string | undefined;
  /** On an entry's first piece: who speaks, in a chat of several people. */
  speaker?: string;
  /** Media that is part of a tool result. */
  inResult?: boolean;
  failed?: boolean;
  /** Signed or otherwise not to be edited. It leaves only with its step. */
  locked?: boolean;
  /** Characters of encrypted content, which the model pays for and Holdall cannot read. */
  sealed?: number;
  /** Content that lives on the provider's server. */
  remote?: boolean;
  /** A call that may be answered in a later step, or a result that more will follow. */
  staysOpen?: boolean;
  /** Text whose citations point at documents by position. Editing the text removes them. */
  cites?: boolean;
  /** The provider ignores everything before this piece. */
  restarts?: boolean;
  /** A part of a type that the format does not know. It is refused if another format claims that type. */
  unknownPart?: { type: string; place: string };
}

/** The text that replaces a piece, or null to remove it. Only reasoning, results and their media are removed. */
export type Edit = string | null;

/** Called for each piece in order, with a new object that it may keep. Returning nothing leaves the piece as it is. */
export type Visit = (piece: Piece) => Edit | undefined;

const SEALED_KEY = /^encrypted_|signature$/i;

/** A piece for content that Holdall does not interpret, counted by its JSON. */
export function opaquePiece(value: unknown): Piece {
  let sealed = 0;
  const text = stringifyExact(value, (key, item: unknown) => {
    if (key === "cache_control") return undefined;
    if (typeof item !== "string" || !SEALED_KEY.test(key)) return item;
    sealed += item.length;
    return undefined;
  });
  return { kind: "opaque", text: text ?? "", json: true, locked: true, sealed };
}
