// The JSON that a session keeps in the store. It is part of the store's format: fields may be added, never changed.
// A position is an entry's index after the leading system entries.

import type { CallTime, StoredArrival, StoredPlan } from "../../core/planner/index.ts";
import type { DocumentMetadata } from "../documents/metadata.ts";
import type { RowOf } from "../store/tables.ts";

export interface Pin {
  id: string;
  text: string;
}

/** What `respond` carries from turn to turn in place of the history. */
export interface ChatMemory {
  facts: string[];
  preferences: string[];
  goals: string[];
}

export function chatMemoryOf(listOf: (field: keyof ChatMemory) => string[]): ChatMemory {
  return { facts: listOf("facts"), preferences: listOf("preferences"), goals: listOf("goals") };
}

export interface Checkpoint {
  id: string;
  name: string;
  at: number;
  head: number;
  lastCall: number;
  pins: Pin[];
  memory?: ChatMemory | undefined;
}

/** The last call whose usage was reported and told something: what Holdall counted, and what the provider did. */
export interface StoredUsage {
  model: string;
  counted: number;
  reported: number;
  /** The provider's tokens for each of Holdall's, in the call of another size before it. */
  earlierRatio?: number | undefined;
  /** The figures of the newest call, if the server seems to have cut that prompt short. */
  cutShort?: { counted: number; reported: number } | undefined;
}

export interface SessionState {
  pins: Pin[];
  checkpoints: Checkpoint[];
  memory?: ChatMemory | undefined;
  usage?: StoredUsage | undefined;
  /** `compact` asked for a cut. */
  cutDue?: boolean | undefined;
  /** The answer that an adapter stored last in the thread. */
  answer?: StoredAnswer | undefined;
  /** `rewind` said that the next request is an edit of what follows this entry. */
  rewound?: number | undefined;
  /** The edit that is put in use if it is answered: its last entry, and that of the request as the client trimmed it. */
  edit?: { last: number; sent: number } | undefined;
  /** The last request was an aside. Until it is answered, `last` is the same as `after`. */
  aside?: StoredAnswer | undefined;
  /** For each first entry that is an edit, the first entry that its conversation began with. */
  openings?: Record<number, number> | undefined;
  /** A run that began with no entries of its own was given the history up to this entry. */
  resumed?: number | undefined;
  /** The documents that the last call to name any could read. Recall keeps to its `where`. */
  reach?: { collections: readonly string[]; where?: DocumentMetadata | undefined } | undefined;
  /** The ids of facts that its model was shown, by which a shared scope finds the readers of one that it forgets. */
  shown?: string[] | undefined;
}

/** The entry before an answer, and its own last entry. */
export interface StoredAnswer {
  after: number;
  last: number;
}

/** The state once the thread has gone on, so that no rewind, edit or aside waits any longer. */
export const settled = (state: SessionState): SessionState => ({
  ...state,
  rewound: undefined,
  edit: undefined,
  aside: undefined,
});

export const withShown = (state: SessionState, facts: readonly { id: string }[]): SessionState =>
  facts.length > 0 ? { ...state, shown: [...new Set([...(state.shown ?? []), ...facts.map(({ id }) => id)])] } : state;

/** One thing that a note says. It is said again only when its version changes, or after a cut. */
export interface NoteItem {
  kind: "pin" | "task" | "section" | "profile" | "passage";
  key: string;
  version: string;
  text: string;
  /** It gives way when the request would not fit otherwise. */
  optional: boolean;
}

export interface StoredNote {
  position: number;
  side: "before" | "after";
  /** As it was sent. */
  text: string;
  items: NoteItem[];
}

export interface StoredPassage {
  id: string;
  text: string;
  source: string;
  at?: number | undefined;
  speaker?: string | undefined;
  scope?: string | undefined;
  author?: string | undefined;
  supersededAt?: number | undefined;
  score?: number | undefined;
}

/** What was retrieved for a user turn. */
export interface Retrieved {
  /** Identifies the turn and what was asked for. */
  key: string;
  profile: StoredPassage[];
  passages: StoredPassage[];
}

export const passagesIn = (retrieved: Retrieved | undefined): StoredPassage[] =>
  retrieved ? [...retrieved.profile, ...retrieved.passages] : [];

/** What one `prepare` decided. */
export interface CallRecord extends StoredArrival {
  /** The first call of an epoch has the whole plan, and the pins that stand in the system prompt. */
  opens?: { plan: StoredPlan; pins: string[] } | undefined;
  /** Any other has the call that it extends, and what it decided on arrival. */
  base?: number | undefined;
  note?: StoredNote | undefined;
  retrieved?: Retrieved | undefined;
  /** Fingerprints of the system prompt and tools, and of the options that shape the history. */
  policy: string;
  /** A fingerprint of the tools that it sent, if the `tools` option left some out. */
  tools?: string | undefined;
  shape: string;
  /** A fingerprint of the entries from which forgotten facts were struck, if there were any. */
  struck?: string | undefined;
  /** Records before format 3 lack it. */
  time?: CallTime | undefined;
  model: string;
  counted: number;
  /** The part of `counted` for the system prompt, tools and pins. Records before format 3 lack it. */
  head?: number | undefined;
  /** The provider could run tools itself, and may then report the sum of several rounds. */
  offersHostedTools?: boolean | undefined;
  room: number;
  cut: boolean;
  /** Records of format 1 may lack it. */
  cutReason?: string | undefined;
  /**
   * The least budget for which its plan has lost something, on this call or an earlier one. `refusedBy` names
   * the model if the budget was lowered for a second try at the same request.
   */
  squeezed?: { budget: number; refusedBy?: string | undefined } | undefined;
  /** How many of its last entries closed interrupted calls. A result that is appended next takes their place. */
  closing?: number | undefined;
  /** The positions of the entries that carried cache markers. */
  marked?: number[] | undefined;
}

/** A passage's id is a fact's id, `SESSION#REF` or `DOCUMENT#PLACE`. A name may hold `#` too, so the last one counts. */
export function originOf(passage: string): Pick<RowOf<"quotes">, "kind" | "origin"> {
  const mark = passage.lastIndexOf("#");
  if (mark < 0) return { kind: "fact", origin: passage };
  return {
    kind: /^e\d+-[a-z]{3}(\.\d+)?$/.test(passage.slice(mark + 1)) ? "session" : "document",
    origin: passage.slice(0, mark),
  };
}

/** The rows that say which passages a call's record holds. */
export function quoteRows(session: number, call: number, retrieved: Retrieved | undefined): RowOf<"quotes">[] {
  const ids = new Set(passagesIn(retrieved).map(({ id }) => id));
  return [...ids].map((passage) => ({ session, call, passage, ...originOf(passage) }));
}
