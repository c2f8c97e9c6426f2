import type { Vendor } from "../tokens/families.ts";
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
  /** System text that the provider stops showing once anything follows from the user's side. */
  clears?: boolean;
  /** `restarts` or `clears` is one vendor's setting, which other vendors' models ignore. */
  onlyFor?: Vendor;
  /** Part of a system entry that changes the tools or settings from there on. */
  setsState?: boolean;
  /** The names of the deferred tools that it puts in the prompt. */
  loads?: string[];
  /** The provider runs this tool itself, within one output. On a result, `either` means that its call says who did. */
  runBy?: "provider" | "either" | undefined;
  /** Files inside content that cannot be edited. `text` leaves them out. */
  embedded?: Media[];
  /** Stored refs were made from `text` with those files and all encrypted content in it. These are its ends and length. */
  refSource?: { text: string; length: number };
  /** A part of a type that the format does not know. It is refused if another format claims that type. */
  unknownPart?: { type: string; place: string };
}

/** The text that replaces a piece, or null to remove it. Only reasoning, results and their media are removed. */
export type Edit = string | null;

/** Called for each piece in order, with a new object that it may keep. Returning nothing leaves the piece as it is. */
export type Visit = (piece: Piece) => Edit | undefined;
